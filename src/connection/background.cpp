#include "background.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <future>
#include <system_error>
#include <thread>

#include "clushible/base/error.hpp"

namespace clushible::connection {

Watch run_off_loop(Loop& loop, std::function<void()> work,
                   std::function<void(const std::string&)> done) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw base::Error("cannot open a pipe: {}", sys::last_error());
  }
  sys::Descriptor alive(ends[1]);  // closes when the thread ends
  Watch watch(loop, sys::Descriptor(ends[0]));
  std::packaged_task<void()> task(std::move(work));
  watch.when_readable([result = task.get_future().share(), done = std::move(done)] {
    std::string error;
    try {
      result.get();
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    done(error);
  });
  try {
    std::thread([task = std::move(task), alive = std::move(alive)]() mutable { task(); }).detach();
  } catch (const std::system_error& error) {
    throw base::Error("cannot start a thread: {}", error.what());
  }
  return watch;
}

}  // namespace clushible::connection
