// The project as git knows it. Nothing here changes the repository or uses the network.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace clushible::project {

// HEAD, or empty if the directory is in no repository or git is not installed.
std::string current_commit(const std::filesystem::path& project_dir);

// Whether tracked files below the directory differ from HEAD. False where git refuses to say, as in
// another user's checkout, whose configuration could make it run commands.
bool is_edited(const std::filesystem::path& project_dir);

// One commit of the repository that holds the project. Failures throw `base::Error`.
class Revision {
 public:
  Revision(const std::filesystem::path& project_dir, const std::string& ref);

  const std::string& commit() const { return commit_; }
  // The top of the working tree: without links, and then as the project's path spells it.
  const std::vector<std::filesystem::path>& tops() const { return tops_; }
  // The project directory, relative to the top.
  const std::filesystem::path& project() const { return project_; }

  // Files that are edited, staged or new in the working tree, relative to the top.
  std::vector<std::string> uncommitted() const;

  // Files and submodules that differ in another commit, relative to the project directory.
  std::vector<std::string> changed_since(const Revision& other) const;
  // How many commits of another are not among its ancestors.
  std::size_t lacks_of(const Revision& other) const;
  // What its symbolic links lead to, relative to the project directory.
  std::vector<std::filesystem::path> link_targets() const;
  // The text of each file that has a vault in it.
  std::vector<std::string> vaults() const;
  // Whether a YAML file, a template or ansible.cfg has any of these texts in it.
  bool mentions(const std::vector<std::string>& texts) const;

  // Fills an empty directory as a checkout would, submodules included.
  void check_out(const std::filesystem::path& directory) const;
  // Such a directory as a gzipped tar archive.
  std::string archive(const std::filesystem::path& directory) const;

  // Where `path`, absolute or relative to the project, is below the top; nothing if it is outside.
  std::optional<std::filesystem::path> locate(const std::filesystem::path& path) const;

 private:
  std::vector<std::filesystem::path> tops_;
  std::filesystem::path project_;
  std::string commit_;
};

}  // namespace clushible::project
