// The messages between the controller and the one process that runs the site's callbacks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clushible::messages {

// What that process is to take its output for.
struct Terminal {
  bool has_colour = false;
  std::uint32_t columns = 0;
  bool is_joined = false;  // standard output and error are one file, so their order matters
};

// A piece of a batch's results, which the controller forwards unread. It lives as long as its line.
struct Results {
  std::string_view piece;
};

// Ansible's warning about them, such as that one has raised an exception.
struct CallbackWarning {
  std::string text;
};

// The callbacks are loaded, and have been told of the playbook's start.
struct CallbacksReady {};

// What they have printed. No more comes until the controller has written it.
struct CallbackOutput {
  bool is_error = false;
  std::string text;
};

struct CallbacksEnded {
  std::string fault;  // empty if they have had all results
};

}  // namespace clushible::messages
