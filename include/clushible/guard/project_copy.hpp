// One commit as the runners get it. Where its links and its ansible.cfg name one of its files by an
// absolute path, they are made relative, so that the copy can lie anywhere.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "clushible/guard/git.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::guard {

class ProjectCopy {
 public:
  explicit ProjectCopy(Revision revision);

  const Revision& revision() const { return revision_; }
  // Equal for equal content.
  std::string key() const;
  const std::string& archive();

  // The way from the project directory to `path`, if that is in the commit.
  std::optional<std::string> find(const std::filesystem::path& path) const;

 private:
  void mend_links() const;
  void mend_settings() const;

  Revision revision_;
  sys::TemporaryDirectory tree_;
  std::string archive_;
};

}  // namespace clushible::guard
