// What a run does about targets that another run has locked.
#pragma once

#include <cstdint>

#include "clushible/base/duration.hpp"

namespace clushible::locks {

enum class OnLocked : std::uint8_t { fail, skip, wait };

struct Options {
  OnLocked on_locked = OnLocked::fail;
  base::Millis timeout{0};  // of `wait`; zero: none
};

}  // namespace clushible::locks
