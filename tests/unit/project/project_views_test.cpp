#include "clushible/project/project_views.hpp"

#include <doctest/doctest.h>

namespace clushible::project {

TEST_CASE("runners that differ from the majority are named, with the files") {
  ProjectViews views;
  for (const char* runner : {"s1", "s2"}) views.add(runner, "1 a\n1 b\n1 d\n", {});
  views.add("s4", {}, {});
  CHECK(views.differences().empty());
  views.add("s3", "0 a\n1 c\n1 d\n", {});
  CHECK(views.differences() ==
        std::vector<std::string>{"s3 sees other project files than s[1-2]: a, "
                                 "b, c; check the mount there"});
}

TEST_CASE("an edit is not blamed on the runner that read the file later") {
  ProjectViews views;
  views.add("s1", "1 a\n", {"a", "b", "c", "d", "e", "f"});
  views.add("s2", "2 a\n", {});
  CHECK(views.differences().empty());
  CHECK(views.edited().size() == 6);
}

TEST_CASE("nor is a file that has come since the run began") {
  ProjectViews views;
  views.add("s1", "1 a\n1 b\n", {});
  views.add("s2", "* a\n1 b\n* c\n", {});
  CHECK(views.differences().empty());
}

}  // namespace clushible::project
