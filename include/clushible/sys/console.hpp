// What commands write to the standard streams.
#pragma once

#include <string_view>

namespace clushible::sys {

// To standard output, as it is. A reader that has gone is no error; a full disk is.
void print(std::string_view text);

// To standard error, made printable, after the program's name.
void say(std::string_view text);
void warn(std::string_view text);

}  // namespace clushible::sys
