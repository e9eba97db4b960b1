#include "clushible/report/interdiff.hpp"

#include <doctest/doctest.h>

namespace clushible::report {

TEST_CASE("an interdiff leads from one commit's file to the other's, whatever the host has") {
  const std::string head = "--- before: /etc/a\n+++ after: a.j2\n";
  const std::string drift = head + "@@ -1,3 +1,3 @@\n-hand\n+one\n size 1\n end\n";
  CHECK(interdiff(drift, drift).empty());
  CHECK(interdiff("", drift) == drift);
  CHECK(interdiff(drift, head + "@@ -1,3 +1,3 @@\n-hand\n-size 1\n+one\n+size 2\n end\n") ==
        head + "-size 1\n one\n+size 2\n end\n");
  CHECK(interdiff(head + "@@ -0,0 +1,2 @@\n+a\n+b\n", head + "@@ -0,0 +1,2 @@\n+a\n+c\n") ==
        head + " a\n-b\n+c\n");
  CHECK(interdiff(drift, "") == head + "+hand\n-one\n");
  const std::string swapped = head + "@@ -0,0 +1,2 @@\n+b\n+a\n";
  CHECK(interdiff(head + "@@ -0,0 +1,2 @@\n+a\n+b\n", swapped) == swapped);
}

}  // namespace clushible::report
