// `clushible status`: the progress of runs that another process controls, from their journals.
#include <unistd.h>

#include <csignal>

#include "clushible/base/error.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/progress/display.hpp"
#include "clushible/rollout/reporting.hpp"
#include "clushible/selection/recorded.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

class Watch {
 public:
  Watch(const config::Settings& settings, std::filesystem::path path)
      : path_(std::move(path)), reader_(path_) {
    catch_up();
    expected_ = journal::expected_results(journal::Store(settings.journal), state_.run());
  }

  void catch_up() {
    const bool written = journal::in_progress(path_);
    reader_.read([this](const events::Event& event) { state_.apply(event); });
    live_ = written && !state_.ended();
  }

  bool live() const { return live_; }
  const state::RunState& state() const { return state_; }

  std::string title() const {
    const auto& run = state_.run();
    return base::one_line(fmt::format("run {} by {}{}, pid {} on {}: {}", run.id, run.user,
                                      run.unattended ? " (cron)" : "", run.pid, run.controller,
                                      run.summary)) +
           '\n';
  }

  std::vector<std::string> frame(progress::Window window, base::Paint paint) const {
    const auto wall = std::chrono::system_clock::now().time_since_epoch();
    const auto now = std::chrono::floor<base::Millis>(wall) - base::Millis{state_.run().unix_ms};
    return progress::frame(state_, {std::max(now, state_.elapsed()), expected_}, window, paint);
  }

 private:
  std::filesystem::path path_;
  journal::Reader reader_;
  state::RunState state_;
  std::uint32_t expected_ = 0;
  bool live_ = false;
};

// Until the run ends, or a signal comes, which is returned.
int follow(Watch& watch, base::Paint paint) {
  // Signals are blocked and taken between draws, so that the frame is always erased.
  sigset_t endings;
  ::sigemptyset(&endings);
  for (const int ending : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&endings, ending);
  ::sigprocmask(SIG_BLOCK, &endings, nullptr);
  progress::Display display(STDOUT_FILENO);
  for (; watch.live(); watch.catch_up()) {
    if (const auto window = display.window()) display.draw(watch.frame(*window, paint));
    constexpr timespec pause{0, 500'000'000};
    if (const int taken = ::sigtimedwait(&endings, nullptr, &pause); taken > 0) return taken;
  }
  return 0;
}

std::vector<Watch> runs_to_watch(const config::Settings& settings) {
  std::vector<Watch> watches;
  if (!settings.line.operands.empty()) {
    const auto path = selection::find_run(settings, settings.line.operands[0]);
    if (!watches.emplace_back(settings, path).state().started()) {
      throw base::Error("'{}' ends before its first event", path.string());
    }
    return watches;
  }
  for (const auto& path : journal::Store(settings.journal).journals()) {
    if (!journal::in_progress(path)) continue;
    Watch watch(settings, path);
    const bool wanted = selection::is_listed(settings, watch.state().run());
    if (wanted && watch.state().started()) watches.push_back(std::move(watch));
  }
  return watches;
}

}  // namespace

int show_status(const config::Settings& settings) {
  auto watches = runs_to_watch(settings);
  if (watches.empty()) sys::print("no run is in progress\n");
  const auto paint = rollout::paint_for(settings, STDOUT_FILENO);
  const bool following =
      watches.size() == 1 && !settings.view.once && progress::is_terminal(STDOUT_FILENO);
  for (auto& watch : watches) {
    sys::print((&watch == &watches.front() ? "" : "\n") + watch.title());
    if (const int taken = following ? follow(watch, paint) : 0) return 128 + taken;
    if (!watch.live()) {
      sys::print('\n' + report::recap_text(watch.state(), rollout::context_for(settings), paint));
      continue;
    }
    for (const auto& line : watch.frame({200, 100}, paint)) sys::print(line + '\n');
  }
  return 0;
}

}  // namespace clushible::cli
