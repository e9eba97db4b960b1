// One page with nothing to fetch: page/page.js draws it from the data that it carries.
#include <fmt/core.h>

#include "clushible/report/formats.hpp"
#include "clushible/report/text.hpp"
#include "json.hpp"
#include "markup.hpp"

namespace clushible::report {

std::string_view page_markup();
std::string_view page_style();
std::string_view page_script();

namespace {

// Escapes < and >, which JSON has only inside strings, so that no text can close the script
// element.
std::string inert_json(std::string_view data) {
  std::string inert;
  inert.reserve(data.size());
  for (const char c : data) {
    if (c == '<' || c == '>') {
      inert += c == '<' ? "\\u003c" : "\\u003e";
    } else {
      inert += c;
    }
  }
  return inert;
}

}  // namespace

std::string html(const state::RunState& state, const Context& context) {
  const auto& run = state.run();
  const auto title = markup_escaped(fmt::format("{}, clushible run {}", run.playbook, run.id));
  const auto plain = markup_escaped(text(state, context, {}));
  const auto data = inert_json(page_data(state, context));
  const auto style = page_style();
  const auto script = page_script();
  return fmt::format(fmt::runtime(page_markup()), fmt::arg("title", title), fmt::arg("text", plain),
                     fmt::arg("data", data), fmt::arg("style", style), fmt::arg("script", script));
}

}  // namespace clushible::report
