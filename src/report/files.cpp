#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::report {
namespace {

namespace fs = std::filesystem;

using Format = decltype(&json);

Format format_of(const std::string& path) {
  const auto ending = base::lower_case(fs::path(path).extension().string());
  if (ending == ".json") return json;
  if (ending == ".xml") return junit;
  if (ending == ".html" || ending == ".htm") return html;
  if (ending == ".prom") return prometheus;
  throw base::Error(
      "cannot tell the format of the report '{}'; end it in .json, .xml, .html or .prom", path);
}

}  // namespace

void check_file(const std::string& path) {
  format_of(path);
  check_writable(path);
}

void check_writable(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw base::Error("cannot write the report '{}': it is a directory", path);
  }
  // A regular file is replaced, which needs its directory; anything else is written in place.
  const auto needed = fs::is_other(path, ignored)
                          ? fs::path(path)
                          : fs::weakly_canonical(fs::absolute(path), ignored).parent_path() / "";
  if (::faccessat(AT_FDCWD, needed.c_str(), W_OK, AT_EACCESS) != 0) {
    throw base::Error("cannot write the report '{}': {}", path, sys::last_error());
  }
}

bool needs_history(const std::string& path) {
  return format_of(path) == prometheus;
}

void write_file(const std::string& path, const state::RunState& state, const Context& context) {
  sys::write_file(path, format_of(path)(state, context));
}

}  // namespace clushible::report
