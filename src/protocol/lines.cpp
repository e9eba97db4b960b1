#include "clushible/protocol/lines.hpp"

namespace clushible::protocol {

std::vector<std::string_view> Lines::feed(std::string_view bytes) {
  buffer_.erase(0, used_);
  used_ = 0;
  banner_ += greeted_ ? 0 : bytes.size();
  overflowed_ = overflowed_ || buffer_.size() > longest_line;
  if (overflowed_) {
    buffer_ = std::string();
    return {};
  }
  std::size_t from = buffer_.size();
  buffer_ += bytes;
  std::vector<std::string_view> lines;
  for (std::size_t end = 0; (end = buffer_.find('\n', from)) != std::string::npos;) {
    const std::string_view line = std::string_view(buffer_).substr(used_, end - used_);
    if (greeted_) {
      lines.push_back(line);
    }
    greeted_ = greeted_ || line == greeting;
    from = used_ = end + 1;
  }
  overflowed_ = !greeted_ && banner_ > longest_banner;
  return lines;
}

}  // namespace clushible::protocol
