// Why a try at a runner ended before the command started, and what is worth doing next.
#pragma once

#include <string>
#include <string_view>

namespace clushible::connection {

enum class Next {
  give_up,
  try_again,
  try_verbosely,  // ssh did not say whether the login had begun; at a higher log level it does
  use_program,
  use_gssapi,  // the program, without the keys that the server has refused
};

struct Failure {
  std::string reason;
  Next next = Next::give_up;
};

// What sshd does to some logins when more than MaxStartups are under way, and to all from an
// address that PerSourcePenalties has locked out. A client cannot tell the two apart.
Failure dropped_before_login();

// From what the ssh program printed. One line, with how to fix it where that is known.
Failure diagnose_ssh(std::string_view errors, const std::string& runner);

// `errors` without the lines that LogLevel=VERBOSE adds to a login that works.
std::string without_verbose_lines(std::string_view errors);

// The last few lines of `text`, as one line that is safe to print.
std::string last_lines(std::string_view text);

}  // namespace clushible::connection
