// The site's shell commands around a run.
#pragma once

#include <string>

#include "clushible/base/duration.hpp"

namespace clushible::hooks {

struct Options {
  std::string after_run;         // --hook
  base::Millis timeout{60'000};  // of `after_run`
  std::string before_wave, after_wave;
};

}  // namespace clushible::hooks
