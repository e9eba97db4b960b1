#include "clushible/base/clock.hpp"

#include <array>
#include <chrono>

namespace clushible::base {
namespace {

std::string clock_text(std::time_t time, const char* format, decltype(::gmtime_r) convert) {
  std::tm fields{};
  convert(&time, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

}  // namespace

std::int64_t unix_ms_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

std::string wall_clock(std::time_t time, const char* format) {
  return clock_text(time, format, ::localtime_r);
}

std::string utc_clock(std::time_t time, const char* format) {
  return clock_text(time, format, ::gmtime_r);
}

}  // namespace clushible::base
