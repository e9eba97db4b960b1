#include "markup.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "clushible/base/text.hpp"

namespace clushible::report {

std::string markup_escaped(std::string_view text) {
  using Escape = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Escape, 6> escapes{{{"&", "&amp;"},
                                           {"<", "&lt;"},
                                           {">", "&gt;"},
                                           {"\"", "&quot;"},
                                           {"\xef\xbf\xbe", R"(\xef\xbf\xbe)"},
                                           {"\xef\xbf\xbf", R"(\xef\xbf\xbf)"}}};
  const auto safe = base::printable(text);
  std::string escaped;
  for (std::string_view rest = safe; !rest.empty();) {
    const auto plain = std::min(rest.find_first_of("&<>\"\xef"), rest.size());
    escaped += rest.substr(0, plain);
    rest.remove_prefix(plain);
    const auto* found =
        std::ranges::find_if(escapes, [&](const Escape& e) { return rest.starts_with(e.first); });
    const auto [from, to] =
        found != escapes.end() ? *found : Escape{rest.substr(0, 1), rest.substr(0, 1)};
    escaped += to;
    rest.remove_prefix(from.size());
  }
  return escaped;
}

}  // namespace clushible::report
