// Decodes text files, pasted text and shell words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clushible::base {

// The content of a text file as UTF-8 with `\n` line ends and no byte order mark. It is UTF-8
// unless such a mark says otherwise. Anything else throws `Error`, which calls it `name`.
std::string decode_text(std::string_view bytes, std::string_view name);

// Text pasted from a page or a spreadsheet, with its no-break spaces made plain and its zero-width
// ones dropped.
std::string plain_spaces(std::string text);

// The words of `line` as a POSIX shell would split and unquote them; nothing is expanded.
std::vector<std::string> shell_split(std::string_view line);

}  // namespace clushible::base
