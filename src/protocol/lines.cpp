#include "clushible/protocol/lines.hpp"

namespace clushible::protocol {

std::vector<std::string_view> Lines::feed(std::string_view bytes) {
  std::string().swap(joined_);
  banner_ += greeted_ ? 0 : bytes.size();
  overflowed_ = overflowed_ || partial_.size() > longest_line;
  if (overflowed_) {
    std::string().swap(partial_);
    return {};
  }
  std::vector<std::string_view> lines;
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    std::string_view line = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    if (!partial_.empty()) {
      joined_.swap(partial_.append(line));
      line = joined_;
    }
    if (greeted_) {
      lines.push_back(line);
    }
    greeted_ = greeted_ || line == greeting;
  }
  partial_ += bytes;
  overflowed_ = !greeted_ && banner_ > longest_banner;
  return lines;
}

}  // namespace clushible::protocol
