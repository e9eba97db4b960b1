#include "background.hpp"

#include <future>
#include <system_error>
#include <thread>

#include "clushible/base/error.hpp"

namespace clushible::connection {

Watch run_off_loop(Loop& loop, std::function<void()> work,
                   std::function<void(const std::string&)> done) {
  auto [readable, alive] = sys::make_pipe();  // `alive` closes when the thread ends
  Watch watch(loop, std::move(readable));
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
