#include <algorithm>
#include <set>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/groups/formats.hpp"

namespace clushible::groups {
namespace {

class IniReader {
 public:
  explicit IniReader(std::vector<IniSection>& sections) : sections_(sections) {
    for (std::size_t i = 0; i < sections.size(); ++i) places_[sections[i].name] = i;
  }

  void read_line(std::string_view line, const std::string& origin) {
    const auto text = base::trim(line);
    if (text.empty() || text[0] == '#' || text[0] == ';') return;
    const auto indent = static_cast<std::size_t>(text.data() - line.data());
    if (value_ != nullptr && indent > indent_) {
      value_->text.append(value_->text.empty() ? "" : "\n").append(text);
      return;
    }
    indent_ = indent;
    if (text[0] == '[') {
      header(text, origin);
    } else {
      assignment(text, origin);
    }
  }

 private:
  void header(std::string_view text, const std::string& origin) {
    const auto close = text.find(']');
    if (close == std::string_view::npos) throw base::Error("{}: expected ']'", origin);
    const std::string name(base::trim(text.substr(1, close - 1)));
    if (!seen_.insert(name).second) throw base::Error("{}: [{}] stands twice", origin, name);
    const auto [place, is_new] = places_.try_emplace(name, sections_.size());
    if (is_new) sections_.push_back({name, origin, {}});
    section_ = &sections_[place->second];
    value_ = nullptr;
    keys_.clear();
  }

  void assignment(std::string_view text, const std::string& origin) {
    const auto delimiter = text.find_first_of(":=");
    if (section_ == nullptr) throw base::Error("{}: expected a [section] first", origin);
    if (delimiter == std::string_view::npos || delimiter == 0) {
      throw base::Error("{}: expected 'key: value', not '{}'", origin, text.substr(0, 60));
    }
    const auto key = base::lower_case(base::trim(text.substr(0, delimiter)));
    if (!keys_.insert(key).second) {
      throw base::Error("{}: '{}' stands twice in [{}]", origin, key, section_->name);
    }
    value_ = &section_->values[key];
    *value_ = {std::string(base::trim(text.substr(delimiter + 1))), origin};
  }

  std::vector<IniSection>& sections_;
  std::map<std::string, std::size_t> places_;
  std::set<std::string> seen_, keys_;
  IniSection* section_ = nullptr;
  IniValue* value_ = nullptr;  // the one that an indented line continues
  std::size_t indent_ = 0;
};

}  // namespace

std::string IniValue::word() const {
  auto bare = base::trim(std::string_view(text).substr(0, text.find('#')));
  if (bare.size() > 1 && (bare[0] == '"' || bare[0] == '\'') && bare.back() == bare[0]) {
    bare = bare.substr(1, bare.size() - 2);
  }
  return std::string(bare);
}

void read_ini(std::string_view bytes, const std::string& name, std::vector<IniSection>& sections) {
  const auto text = base::plain_spaces(base::decode_text(bytes, name));
  IniReader reader(sections);
  std::size_t number = 0;
  for (const auto line : base::split(text, '\n')) {
    reader.read_line(line, fmt::format("{}:{}", name, ++number));
  }
}

}  // namespace clushible::groups
