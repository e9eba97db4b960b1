// Immutable bytes whose copies share one buffer, so that what goes to every runner is held once.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace clushible::connection {

class Bytes {
 public:
  Bytes() = default;
  Bytes(std::string text)  // NOLINT(google-explicit-constructor)
      : owner_(std::make_shared<const std::string>(std::move(text))), view_(*owner_) {}

  // Makes no copy: `text` must last as long as the program.
  static Bytes of_static(std::string_view text) {
    Bytes bytes;
    bytes.view_ = text;
    return bytes;
  }

  std::string_view view() const { return view_; }
  std::size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }

 private:
  std::shared_ptr<const std::string> owner_;
  std::string_view view_;
};

}  // namespace clushible::connection
