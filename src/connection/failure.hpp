// Why a try at a runner ended before the command started, and what is worth doing next.
#pragma once

#include <string>
#include <string_view>

namespace clushible::connection {

enum class Next { give_up, try_again, use_program };

struct Failure {
  std::string reason;
  Next next = Next::give_up;
};

// What sshd does to some logins when more than MaxStartups are under way.
Failure dropped_before_login();

// From what the ssh program printed. One line, with the mend where one is known.
Failure diagnose_ssh(std::string_view errors, const std::string& runner);

// The last few lines of `text`, as one line that is safe to print.
std::string last_words(std::string_view text);

}  // namespace clushible::connection
