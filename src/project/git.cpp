#include "clushible/project/git.hpp"

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/file.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::project {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr base::Millis git_timeout = std::chrono::minutes(10);

// Inside a git hook these variables are set, and would point every call at that repository.
sys::Completed try_git(const fs::path& directory, const Words& arguments, const Words& set = {},
                       base::Millis timeout = git_timeout) {
  Words argv{"/usr/bin/env", "-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE",
             "GIT_OPTIONAL_LOCKS=0"};
  argv.insert(argv.end(), set.begin(), set.end());
  argv.insert(argv.end(), {"git", "-C", directory});
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  auto done = sys::run({argv}, timeout);
  if (done.output.ends_with('\n')) done.output.pop_back();
  return done;
}

std::string git(const fs::path& directory, const Words& arguments, const Words& set = {}) {
  auto done = try_git(directory, arguments, set);
  if (done.status != 0) {
    throw base::Error("--transport git cannot read '{}': {}", directory.string(),
                      done.timed_out ? "git hangs" : base::trim(done.errors));
  }
  return std::move(done.output);
}

struct Tree {
  fs::path working;  // need not exist
  fs::path git_dir;
  std::string commit;
};

fs::path git_dir_of(const fs::path& working) {
  return git(working, {"rev-parse", "--absolute-git-dir"});
}

// A submodule's objects stay in .git/modules when its working tree is gone.
Tree submodule(const Tree& parent, const fs::path& path, const std::string& commit) {
  const auto working = parent.working / path;
  Tree tree{working,
            fs::exists(working / ".git") ? git_dir_of(working) : parent.git_dir / "modules" / path,
            commit};
  const Words there{"GIT_DIR=" + tree.git_dir.string(), "GIT_WORK_TREE=/"};
  if (try_git("/", {"cat-file", "-e", commit}, there).status != 0) {
    throw base::Error(
        "submodule '{}' lacks commit {}; run 'git submodule update --init --recursive'",
        path.string(), commit.substr(0, 12));
  }
  return tree;
}

// `git archive` would leave out submodules and files marked export-ignore.
void check_out_tree(const Tree& tree, const fs::path& into) {
  const sys::TemporaryDirectory scratch;
  const Words elsewhere{"GIT_DIR=" + tree.git_dir.string(), "GIT_WORK_TREE=" + into.string(),
                        "GIT_INDEX_FILE=" + (scratch.path() / "index").string()};
  git(into, {"-c", "core.splitIndex=false", "read-tree", "--no-recurse-submodules", tree.commit},
      elsewhere);
  git(into, {"-c", "core.symlinks=true", "checkout-index", "--all"}, elsewhere);
  const auto listing = git(into, {"ls-files", "--stage", "-z"}, elsewhere);
  for (const auto entry : base::split(listing, '\0')) {
    if (!entry.starts_with("160000 ")) continue;
    const std::string pinned(base::split(entry, ' ').at(1));
    const fs::path path = entry.substr(entry.find('\t') + 1);
    fs::create_directories(into / path);
    check_out_tree(submodule(tree, path, pinned), into / path);
  }
}

std::optional<fs::path> below(const fs::path& top, const fs::path& path) {
  auto relative = path.lexically_normal().lexically_relative(top);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative;
}

}  // namespace

std::string current_commit(const fs::path& project_dir) {
  // Root may read the commit of an admin's checkout: rev-parse runs nothing that it configures.
  const auto done =
      try_git(project_dir, {"-c", "safe.directory=*", "rev-parse", "--verify", "--quiet", "HEAD"},
              {}, std::chrono::seconds(5));
  return done.status == 0 ? done.output : "";
}

bool is_edited(const fs::path& project_dir) {
  const auto done = try_git(
      project_dir, {"--no-optional-locks", "status", "--porcelain", "--untracked-files=no", "."},
      {}, std::chrono::seconds(5));
  return done.status == 0 && !done.output.empty();
}

Revision::Revision(const fs::path& project_dir, const std::string& ref) {
  tops_ = {fs::canonical(git(project_dir, {"rev-parse", "--show-toplevel"}))};
  project_ = fs::canonical(project_dir).lexically_relative(tops_[0]);
  const auto up = tops_[0].lexically_relative(tops_[0] / project_);
  const auto spelled = (fs::absolute(project_dir) / up / "").lexically_normal().parent_path();
  if (spelled != tops_[0] && fs::weakly_canonical(spelled) == tops_[0]) tops_.push_back(spelled);

  const auto name = ref.empty() ? "HEAD" : ref;
  const auto found = try_git(
      tops_[0], {"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
  if (found.status != 0 || found.output.starts_with('^')) {
    throw base::Error("'{}' names no commit in '{}'; commit or fetch it first", name,
                      tops_[0].string());
  }
  commit_ = found.output;
}

std::vector<std::string> Revision::uncommitted() const {
  const auto status = git(tops_[0], {"status", "--porcelain", "-z", "--no-renames",
                                     "--untracked-files=normal", "--ignore-submodules=none"});
  std::vector<std::string> paths;
  for (const auto entry : base::split(status, '\0')) {
    if (entry.size() > 3) paths.emplace_back(entry.substr(3));
  }
  return paths;
}

std::vector<std::string> Revision::changed_since(const Revision& other) const {
  const auto names = git(tops_[0], {"diff-tree", "-r", "-z", "--name-only", "--no-renames",
                                    "--ignore-submodules=none", other.commit_, commit_});
  std::vector<std::string> paths;
  for (const fs::path name : base::split(names, '\0')) {
    if (!name.empty()) paths.push_back(name.lexically_relative(project_));
  }
  return paths;
}

std::size_t Revision::lacks_of(const Revision& other) const {
  return std::stoul(git(tops_[0], {"rev-list", "--count", other.commit_, "^" + commit_, "--"}));
}

std::vector<fs::path> Revision::link_targets() const {
  std::vector<fs::path> targets;
  const auto tree = git(tops_[0], {"ls-tree", "-r", "-z", commit_});
  for (const std::string_view entry : base::split(tree, '\0')) {
    if (!entry.starts_with("120000 ")) continue;
    const fs::path link = entry.substr(entry.find('\t') + 1);
    const fs::path written = git(tops_[0], {"cat-file", "blob", commit_ + ":" + link.string()});
    if (const auto inside = locate(tops_[0] / link.parent_path() / written)) {
      targets.push_back(inside->lexically_relative(project_));
    }
  }
  return targets;
}

std::vector<std::string> Revision::vaults() const {
  const auto found =
      try_git(tops_[0], {"grep", "-l", "-z", "-F", "-e", "$ANSIBLE_VAULT;", commit_});
  std::vector<std::string> texts;
  for (const std::string_view object : base::split(found.output, '\0')) {
    if (!object.empty()) texts.push_back(git(tops_[0], {"cat-file", "blob", std::string(object)}));
  }
  return texts;
}

bool Revision::mentions(const std::vector<std::string>& texts) const {
  Words words{"grep", "-q", "-F"};
  for (const std::string& text : texts) words.insert(words.end(), {"-e", text});
  words.insert(words.end(), {commit_, "--", "*.yml", "*.yaml", "*.j2", "*.cfg", "*/templates/*"});
  return try_git(tops_[0], words).status != 1;
}

void Revision::check_out(const fs::path& directory) const {
  check_out_tree({tops_[0], git_dir_of(tops_[0]), commit_}, fs::absolute(directory));
}

std::optional<fs::path> Revision::locate(const fs::path& path) const {
  const auto whole = tops_[0] / project_ / path;
  for (const auto& top : tops_) {
    if (auto inside = below(top, whole)) return inside;
  }
  std::error_code ignored;
  return below(tops_[0], fs::weakly_canonical(whole, ignored));
}

std::string Revision::archive(const fs::path& directory) const {
  constexpr std::size_t largest = std::size_t{256} << 20;
  // Templates can print their file's time, which must then be the same in every copy.
  const auto time =
      git(tops_[0], {"log", "-1", "--no-show-signature", "--format=%ct", commit_, "--"});
  auto done = sys::run({{"tar", "--mtime=@" + time, "-czf", "-", "."}, directory, {"TAR_OPTIONS="}},
                       git_timeout, {}, largest);
  if (done.status != 0) throw base::Error("cannot pack the project: {}", base::trim(done.errors));
  return std::move(done.output);
}

}  // namespace clushible::project
