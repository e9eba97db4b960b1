// The file of `[logging] file`. Runs append whole lines to it, each with its time and process.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "clushible/sys/descriptor.hpp"

namespace clushible::logging {

class LogFile {
 public:
  explicit LogFile(std::string path);  // with an empty path, nothing is written

  void write(std::string_view level, std::string_view text);

  // Why the file could not be opened or written. That never stops a run.
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  void give_up();

  std::string path_;
  sys::Descriptor file_;
  std::optional<std::string> failure_;
};

}  // namespace clushible::logging
