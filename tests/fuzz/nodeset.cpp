// The first line is a node set, and line N is the group @gN. Whatever parses must fold to a
// pattern that parses to the same set.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/nodeset/shaping.hpp"
#include "nodeset/syntax.hpp"

namespace {

using namespace clushible;

class Lines : public nodeset::GroupResolver {
 public:
  explicit Lines(std::string_view text) : lines(base::split(text, '\n')) {}

  nodeset::Members group(const std::string& source, const std::string& name) override {
    for (std::size_t i = 1; i < lines.size(); ++i) {
      if (name == fmt::format("g{}", i)) return {source, {std::string(lines[i])}, {}};
    }
    throw base::Error("no group '{}'", name);
  }
  nodeset::Members all(const std::string& source) override { return group(source, "g1"); }
  nodeset::Members list(const std::string& source) override { return {source, {}, {"g1", "g2"}}; }

  std::vector<std::string_view> lines;
};

// Large sets are legal, but would leave time for few inputs.
bool is_small(std::string_view pattern) {
  nodeset::check_syntax(pattern);
  std::size_t names = 0;
  for (const auto& term : nodeset::scan(pattern)) names += term.count;
  return names <= 300;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Lines input({reinterpret_cast<const char*>(data), size});  // NOLINT(*-reinterpret-cast)
  nodeset::NodeSet hosts;
  try {
    if (!std::ranges::all_of(input.lines, is_small)) return 0;
    hosts = nodeset::parse(input.lines[0], input);
  } catch (const base::Error&) {
    return 0;
  }
  if (nodeset::NodeSet(hosts.names()) != hosts) std::abort();
  for (const auto& style : {nodeset::FoldStyle{}, nodeset::FoldStyle{.axes = std::vector{-1L}}}) {
    if (nodeset::parse(nodeset::fold(hosts, style)) != hosts) std::abort();
  }
  return 0;
}
