#include "clushible/connection/connection.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "child.hpp"
#include "clushible/base/text.hpp"
#include "ssh.hpp"

namespace clushible::connection {

std::unique_ptr<Connection> connect(Loop& loop, const std::string& runner,
                                    const std::string& program, const Options& options,
                                    Handlers handlers) {
  if (options.launch_command.empty()) {
    return start_ssh(loop, runner, program, options, std::move(handlers));
  }
  std::vector<std::string> argv;
  argv.reserve(options.launch_command.size() + 1);
  for (const auto& word : options.launch_command) {
    argv.push_back(boost::replace_all_copy(word, "{runner}", runner));
  }
  argv.push_back(program);
  auto how = "the launch command " + base::shell_join(argv);
  return start_child(loop, std::move(argv), OnDrop::leave, std::move(how), std::move(handlers));
}

std::unique_ptr<Connection> connect_locally(Loop& loop, const std::string& program,
                                            Handlers handlers) {
  return start_child(loop, {program}, OnDrop::leave, "a local process", std::move(handlers));
}

}  // namespace clushible::connection
