// One commit as the runners get it. Where its links and its ansible.cfg name one of its files by an
// absolute path, they are made relative, so that the copy can lie anywhere.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "clushible/project/git.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::project {

class ProjectCopy {
 public:
  // `shipped` are laid over it from the working tree; relative ones start at the project directory.
  explicit ProjectCopy(Revision revision, const std::vector<std::string>& shipped = {});

  const Revision& revision() const { return revision_; }
  // Equal for equal content.
  std::string key() const;
  const std::string& archive();

  // `path` relative to the project directory, if it is in the commit.
  std::optional<std::string> find(const std::filesystem::path& path) const;
  // `path` starts at the top of the repository.
  bool is_shipped(const std::string& path) const;

 private:
  void ship(const std::string& path);
  void lay_over(const std::filesystem::path& inside);
  void relocate_links() const;
  void relocate_ansible_cfg() const;

  Revision revision_;
  sys::TemporaryDirectory tree_;
  std::vector<std::string> shipped_;
  std::string fingerprint_;  // of their names and contents
  std::string archive_;
};

}  // namespace clushible::project
