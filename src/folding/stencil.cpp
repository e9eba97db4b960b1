#include "clushible/folding/stencil.hpp"

#include <algorithm>
#include <array>

namespace clushible::folding {
namespace {

constexpr char host_hole = '\xff';
constexpr char value_hole = '\xfe';
constexpr std::array<std::string_view, 4> value_leads{R"("start":")", R"("end":")", R"("delta":")",
                                                      "ansible-tmp-"};

void for_each_text(auto& detail, auto&& visit) {
  visit(detail.message);
  visit(detail.diff);
  for (auto& warning : detail.warnings) visit(warning);
  for (auto& item : detail.items) {
    visit(item.label);
    visit(item.message);
  }
  visit(detail.result);
}

std::string without_values(std::string_view text, std::vector<std::string>& values) {
  std::array<std::size_t, value_leads.size()> next{};
  for (std::size_t lead = 0; lead < next.size(); ++lead) next[lead] = text.find(value_leads[lead]);
  std::string cut;
  std::size_t done = 0;
  while (true) {
    const auto lead = static_cast<std::size_t>(std::ranges::min_element(next) - next.begin());
    if (next[lead] == std::string_view::npos) return cut.append(text.substr(done));
    const auto begin = next[lead] + value_leads[lead].size();
    // In `"start":"end":"`, one prefix begins inside another.
    if (next[lead] >= done) {
      const auto end = std::min(text.find_first_not_of("0123456789 :.-", begin), text.size());
      cut.append(text.substr(done, begin - done)) += value_hole;
      values.emplace_back(text.substr(begin, end - begin));
      done = end;
    }
    next[lead] = text.find(value_leads[lead], begin);
  }
}

std::string without_host(std::string_view text, std::string_view host) {
  std::string cut;
  for (auto at = text.find(host); !host.empty() && at != std::string_view::npos;
       at = text.find(host)) {
    cut.append(text.substr(0, at)) += host_hole;
    text.remove_prefix(at + host.size());
  }
  return cut.append(text);
}

bool has_hole(std::string_view text) {
  return text.find(host_hole) != std::string_view::npos ||
         text.find(value_hole) != std::string_view::npos;
}

}  // namespace

std::optional<Stencil> stencil_of(const events::Detail& detail, std::string_view host) {
  Stencil stencil{detail};
  stencil.detail.shown_name.clear();
  bool sound = !has_hole(host);
  for_each_text(stencil.detail, [&](std::string& text) {
    sound = sound && !has_hole(text);
    text = without_host(without_values(text, stencil.values), host);
  });
  return sound ? std::optional(std::move(stencil)) : std::nullopt;
}

std::optional<events::Detail> filled(events::Detail stencil, std::string_view host,
                                     const std::vector<std::string>& values) {
  std::size_t used = 0;
  for_each_text(stencil, [&](std::string& text) {
    if (!has_hole(text)) return;
    std::string whole;
    std::size_t done = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != host_hole && text[at] != value_hole) continue;
      whole.append(text, done, at - done);
      done = at + 1;
      if (text[at] == host_hole) {
        whole += host;
      } else if (used++ < values.size()) {
        whole += values[used - 1];
      }
    }
    text = std::move(whole.append(text, done));
  });
  return used == values.size() ? std::optional(std::move(stencil)) : std::nullopt;
}

std::size_t text_bytes(const events::Detail& detail) {
  std::size_t sum = 0;
  for_each_text(detail, [&](const std::string& text) { sum += text.size(); });
  return sum;
}

}  // namespace clushible::folding
