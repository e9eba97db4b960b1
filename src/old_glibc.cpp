// Lets the self-contained binary run on glibc 2.34. Debian's libstdc++ calls arc4random, which came
// with 2.36; the linker sends those calls here.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

extern "C" std::uint32_t __wrap_arc4random() {
  std::uint32_t number = 0;
  if (::getentropy(&number, sizeof number) != 0) std::abort();
  return number;
}
