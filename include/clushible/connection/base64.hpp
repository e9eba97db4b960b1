// Bytes as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clushible::connection {

// Line breaks are skipped; any other stray character gives nothing.
std::optional<std::string> from_base64(std::string_view text);
std::string to_base64(std::string_view bytes);

}  // namespace clushible::connection
