// Cuts a runner's output into lines, in bounded memory. All before the greeting is a login banner.
// After a line "#N", the next one's first N bytes may include newlines.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace clushible::protocol {

constexpr std::string_view greeting = "clushible launcher, protocol 1";
constexpr std::size_t longest_line = std::size_t{64} << 20;
constexpr std::size_t longest_banner = std::size_t{1} << 20;

class Lines {
 public:
  // The lines that are now whole. They point into `bytes`, or are valid until the next call.
  std::vector<std::string_view> feed(std::string_view bytes);

  bool greeted() const { return greeted_; }
  bool overflowed() const { return overflowed_; }  // and gives no more lines

 private:
  std::string partial_;      // the start of a line whose end has not come
  std::string joined_;       // the latest line that came in pieces
  std::size_t counted_ = 0;  // of those N bytes, the ones still to come
  std::size_t banner_ = 0;
  bool greeted_ = false, overflowed_ = false;
};

}  // namespace clushible::protocol
