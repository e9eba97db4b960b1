// Preloaded, this adds $CLOCK_SHIFT seconds to the time of day. libfaketime makes ssh hang.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  const auto status = static_cast<int>(syscall(SYS_clock_gettime, clock, now));
  const char* shift = std::getenv("CLOCK_SHIFT");
  if (clock == CLOCK_REALTIME && shift != nullptr) now->tv_sec += std::strtol(shift, nullptr, 10);
  return status;
}
