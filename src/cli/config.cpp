#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/describe.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {

int print_config(const config::Settings& settings) {
  sys::print(base::printable(config::describe_settings(settings)));
  return 0;
}

}  // namespace clushible::cli
