#include "clushible/groups/source.hpp"

#include "clushible/base/text.hpp"

namespace clushible::groups {
namespace {

class TableSource : public Source {
 public:
  explicit TableSource(std::function<Table()> fill) : fill_(std::move(fill)) {}

  std::optional<nodeset::Members> find(const std::string& group) override {
    const auto found = table().find(group);
    return found == table().end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<nodeset::Members> all() override { return find("all"); }

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    for (const auto& [name, members] : table()) names.push_back(name);
    return names;
  }

 private:
  const Table& table() {
    if (!table_) table_ = fill_();
    return *table_;
  }

  std::function<Table()> fill_;
  std::optional<Table> table_;
};

}  // namespace

std::unique_ptr<Source> table_source(std::function<Table()> fill) {
  return std::make_unique<TableSource>(std::move(fill));
}

nodeset::Members members_of(std::string_view text) {
  nodeset::Members members;
  if (text.find_first_of("!&^,") != std::string_view::npos) {
    members.patterns.emplace_back(text);
    return members;
  }
  for (const auto line : base::split(text, '\n')) {
    if (!base::trim(line).empty()) members.patterns.emplace_back(base::trim(line));
  }
  return members;
}

}  // namespace clushible::groups
