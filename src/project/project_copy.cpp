#include "clushible/project/project_copy.hpp"

#include <algorithm>
#include <set>

#include "clushible/base/digest.hpp"
#include "clushible/base/error.hpp"

namespace clushible::project {

namespace fs = std::filesystem;

ProjectCopy::ProjectCopy(Revision revision, const std::vector<std::string>& shipped)
    : revision_(std::move(revision)) {
  revision_.check_out(tree_.path());
  if (!fs::is_directory(tree_.path() / revision_.project())) {
    throw base::Error("the project directory '{}' is not in commit {:.12}; commit it first",
                      revision_.project().string(), revision_.commit());
  }
  for (const std::string& path : shipped) ship(path);
  relocate_links();
  relocate_ansible_cfg();
}

std::string ProjectCopy::key() const {
  std::string origin = revision_.project().string() + fingerprint_;
  for (const auto& top : revision_.tops()) origin += '\0' + top.string();
  return fmt::format("{}-{:016x}", revision_.commit(), std::hash<std::string>{}(origin));
}

const std::string& ProjectCopy::archive() {
  if (archive_.empty()) archive_ = revision_.archive(tree_.path());
  return archive_;
}

std::optional<std::string> ProjectCopy::find(const fs::path& path) const {
  const auto inside = revision_.locate(path);
  std::error_code ignored;
  if (!inside || !fs::exists(fs::symlink_status(tree_.path() / *inside, ignored))) return {};
  return inside->lexically_relative(revision_.project());
}

bool ProjectCopy::is_shipped(const std::string& path) const {
  return std::ranges::any_of(shipped_, [&](const std::string& top) {
    return top == "." || (path + '/').starts_with(top + '/');
  });
}

void ProjectCopy::ship(const std::string& path) {
  const fs::path& top = revision_.tops()[0];
  std::error_code error;
  const fs::path source = fs::canonical(top / revision_.project() / path, error);
  if (error) throw base::Error("cannot ship '{}': {}", path, error.message());
  const fs::path inside = source.lexically_relative(top);
  if (*inside.begin() == "..") {
    throw base::Error("cannot ship '{}': it is outside the repository '{}'", path, top.string());
  }
  shipped_.push_back(inside);
  fs::path parent = tree_.path();
  for (const fs::path& part : inside.parent_path()) {
    parent /= part;
    if (!fs::is_directory(fs::symlink_status(parent))) fs::remove(parent);
    fs::create_directory(parent);
  }
  lay_over(inside);
}

void ProjectCopy::lay_over(const fs::path& inside) {
  const fs::path source = revision_.tops()[0] / inside;
  const fs::path target = tree_.path() / inside;
  const fs::file_status status = fs::symlink_status(source);
  if (!fs::is_directory(status) || !fs::is_directory(fs::symlink_status(target))) {
    fs::remove_all(target);
  }
  std::string content;
  if (fs::is_directory(status)) {
    fs::create_directory(target);
    for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(source), {})) {
      if (entry.filename() != ".git") lay_over(inside / entry.filename());
    }
  } else if (fs::is_symlink(status)) {
    fs::copy_symlink(source, target);
    content = fs::read_symlink(source);
  } else if (fs::is_regular_file(status)) {
    fs::copy_file(source, target);
    content = sys::read_file(target);
  }
  fingerprint_ =
      base::hex_digest(fmt::format("{} {} {:o} {}", fingerprint_, inside.string(),
                                   static_cast<unsigned>(status.permissions()), content));
}

// Absolute links into the repository become relative. Relative links out of it become absolute, so
// that they keep the target that they have in the working tree.
void ProjectCopy::relocate_links() const {
  std::vector<fs::path> links;
  for (const auto& entry : fs::recursive_directory_iterator(tree_.path())) {
    if (entry.is_symlink()) links.push_back(entry.path());
  }
  for (const auto& link : links) {
    const auto directory = link.parent_path().lexically_relative(tree_.path());
    const auto written = fs::read_symlink(link);
    const auto whole = revision_.tops()[0] / directory / written;
    const auto inside = revision_.locate(whole);
    if (inside && written.is_relative() &&
        *(directory / written).lexically_normal().begin() != "..") {
      continue;
    }
    fs::remove(link);
    fs::create_symlink(inside && find(whole) ? inside->lexically_relative(directory) : whole, link);
  }
}

// Makes the repository's paths in ansible.cfg relative. Ansible resolves those against the file's
// directory, which is also the working directory.
void ProjectCopy::relocate_ansible_cfg() const {
  const auto file = tree_.path() / revision_.project() / "ansible.cfg";
  if (!fs::is_regular_file(file)) return;
  constexpr std::string_view separators = " \t\r\n=:,;@'\"";
  std::string text = sys::read_file(file);
  for (const std::string top : revision_.tops()) {
    for (auto at = text.find(top, 1); at != std::string::npos; at = text.find(top, at + 1)) {
      if (separators.find(text[at - 1]) == std::string::npos) continue;
      const auto path = text.substr(at, text.find_first_of(separators, at + top.size()) - at);
      if (const auto found = find(path)) text.replace(at, path.size(), "./" + *found);
    }
  }
  // If the file is a link, it could lead out of the copy.
  fs::remove(file);
  sys::write_file(file, text);
}

}  // namespace clushible::project
