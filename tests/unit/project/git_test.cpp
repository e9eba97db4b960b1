#include "clushible/project/git.hpp"

#include <doctest/doctest.h>

#include "clushible/sys/file.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::project {
namespace {

// A repository `top`, with the project in site/ and a submodule that has one of its own.
struct Repository {
  sys::TemporaryDirectory scratch;
  std::filesystem::path root = std::filesystem::canonical(scratch.path());

  std::string shell(const std::string& script, std::string_view input = {}) const {
    const std::string prelude =
        "g() { git -c user.name=t -c user.email=t@localhost -c protocol.file.allow=always \"$@\"; "
        "};"
        "save() { g add -A; g commit -qm x; };";
    const auto done = sys::run({{"sh", "-ec", prelude + script}, root, {"HOME=" + root.string()}},
                               std::chrono::minutes(1), input);
    REQUIRE_MESSAGE(done.status == 0, done.errors);
    return done.output;
  }

  Repository() {
    shell(R"(for r in inner lib top; do g init -q $r; done
      cd inner; echo deep > deep; save
      cd ../lib; g submodule -q add ../inner; save
      cd ../top; mkdir site; echo one > site/play; echo x > site/tool; chmod +x site/tool
      ln -s play site/link; echo 'site/play export-ignore' > .gitattributes
      g submodule -q add ../lib; g submodule -q update --init --recursive; save; g tag v1
      echo two > site/play; save)");
  }

  std::string unpacked(const Revision& revision, const std::string& script) const {
    const sys::TemporaryDirectory copy;
    revision.check_out(copy.path());
    return shell("cd $(mktemp -dp .); tar xz; " + script, revision.archive(copy.path()));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Repository, "the archive is the commit, with submodules, links and modes") {
  shell("cd top; echo edit > site/play; echo new > new; echo edit > lib/inner/deep");
  const Revision head(root / "top/site", "");
  CHECK(head.commit() + "\n" == shell("git -C top rev-parse HEAD"));
  CHECK(head.commit() == current_commit(root / "top/site"));
  CHECK(unpacked(head, "cat site/link lib/inner/deep; ls -A; find . -type f -executable") ==
        "two\ndeep\n.gitattributes\n.gitmodules\nlib\nsite\n./site/tool\n");
  CHECK(head.uncommitted() == std::vector<std::string>{"lib", "site/play", "new"});
  CHECK(shell("cat top/site/play") == "edit\n");
}

TEST_CASE_FIXTURE(Repository, "an older commit brings a submodule that has since been removed") {
  shell("cd top; g rm -q lib; save");
  CHECK(unpacked({root / "top", "v1"}, "cat site/play lib/inner/deep") == "one\ndeep\n");
}

TEST_CASE_FIXTURE(Repository, "what git cannot give is refused with the fix") {
  using doctest::Contains;
  for (const char* ref : {"v2", "--all", "^v1", "v1..HEAD"}) {
    CHECK_THROWS_WITH(Revision(root / "top", ref), Contains("names no commit in"));
  }
  CHECK_THROWS_WITH(Revision(root / "none", ""), Contains("--transport git cannot read"));
  CHECK(current_commit(root / "none").empty());
  shell("g clone -q top bare");
  CHECK_THROWS_WITH(unpacked({root / "bare", ""}, ""), Contains("git submodule update --init"));
}

TEST_CASE_FIXTURE(Repository, "paths are found below the top, however they are spelled") {
  shell("ln -s top alias; ln -s top/site other");
  const Revision revision(root / "alias/site", "");
  CHECK(revision.project() == "site");
  CHECK(revision.tops() == std::vector{root / "top", root / "alias"});
  for (const auto& path : {root / "top/site/play", root / "alias/site/play", root / "other/play"}) {
    CHECK(revision.locate(path) == "site/play");
  }
  CHECK(revision.locate("../lib") == "lib");
  CHECK(!revision.locate("../../lib"));
  CHECK(!revision.locate(root / "topmost"));
}

}  // namespace clushible::project
