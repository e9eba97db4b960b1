#include "clushible/protocol/lines.hpp"

#include <algorithm>
#include <charconv>

namespace clushible::protocol {
namespace {

std::size_t announced_by(std::string_view line) {
  std::size_t count = 0;
  if (line.starts_with('#')) std::from_chars(line.data() + 1, line.data() + line.size(), count);
  return count;
}

}  // namespace

std::vector<std::string_view> Lines::feed(std::string_view bytes) {
  std::string().swap(joined_);
  banner_ += greeted_ ? 0 : bytes.size();
  overflowed_ = overflowed_ || partial_.size() > longest_line;
  if (overflowed_) {
    std::string().swap(partial_);
    return {};
  }
  std::vector<std::string_view> lines;
  for (std::size_t end = 0; (end = bytes.find('\n', counted_)) != std::string_view::npos;) {
    std::string_view line = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    if (!partial_.empty()) {
      joined_.swap(partial_.append(line));
      line = joined_;
    }
    counted_ = greeted_ ? announced_by(line) : 0;
    if (counted_ > 0) {
      overflowed_ = counted_ > longest_line;
      if (overflowed_) return lines;
    } else if (greeted_) {
      lines.push_back(line);
    }
    greeted_ = greeted_ || line == greeting;
  }
  if (counted_ > 0) partial_.reserve(partial_.size() + counted_);
  counted_ -= std::min(counted_, bytes.size());
  partial_ += bytes;
  overflowed_ = !greeted_ && banner_ > longest_banner;
  return lines;
}

}  // namespace clushible::protocol
