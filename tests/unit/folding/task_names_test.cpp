#include "clushible/folding/task_names.hpp"

#include <doctest/doctest.h>

namespace clushible::folding {
namespace {

TEST_CASE("a host's own name is marked as a whole word, unless the task is written with it") {
  const auto pattern = name_pattern("Link n1.lab to n1 and n10", "Link {{ a }}", "n1.lab");
  CHECK(spell_pattern(pattern) == "Link <host> to <host> and n10");
  CHECK(spell_pattern(pattern, "n2.lab") == "Link n2.lab to n2 and n10");
  CHECK(name_pattern("Ask n1 for 5", "Ask n1 for {{ x }}", "n1") == "Ask n1 for 5");
}

TEST_CASE("names that differ keep the words that they share") {
  CHECK(common_pattern("Give 10 shares", "Give 110 shares") == "Give <...> shares");
  CHECK(common_pattern("Give <...> shares", "Give 7 shares") == "Give <...> shares");
  CHECK(common_pattern("Restart slurmd", "Restart slurmctld") == "Restart <...>");
  CHECK(common_pattern("a", "b") == "<...>");
}

}  // namespace
}  // namespace clushible::folding
