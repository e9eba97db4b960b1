// The real scheduler and protocol on standard input and output, for test_joint.py. It reads:
//
//   job SPLIT MEETS HOSTS RUNNERS FORKS RETRIES MAX_FAILURES IS_REPEATABLE     -1 is no limit
//   ATTEMPT MESSAGE
//   lose RUNNER SAFE_AT | join RUNNER | stop HOW | cancel
//   advance NOW
//
// It answers `advance` with "send RUNNER LINE", "retire RUNNER" and "ended HOST STATE", and last
// with "finished" or "running".
#include <fmt/core.h>

#include <iostream>
#include <numeric>
#include <optional>
#include <sstream>

#include "clushible/events/names.hpp"
#include "clushible/protocol/messages.hpp"
#include "clushible/schedule/scheduler.hpp"

using namespace clushible;

namespace {

template <typename Value = std::uint32_t>
Value next(std::istream& words) {
  Value value{};
  words >> value;
  return value;
}

class Run {
 public:
  explicit Run(std::istream& words) {
    schedule::Job job{.start_grace = base::Millis{5}, .rejoin = base::Millis{10}};
    job.decision.split = static_cast<schedule::Split>(next(words));
    job.decision.meets = next(words) != 0;
    job.hosts.resize(hosts_ = next(words));
    std::iota(job.hosts.begin(), job.hosts.end(), 0);
    job.targets.resize(hosts_);
    const std::uint32_t runners = next(words);
    capacity_.forks = capacity_.sure_forks = next(words);
    job.options.retries = next(words);
    job.options.retry_pause = base::Millis{1};
    if (const int limit = next<int>(words); limit >= 0) {
      job.options.max_failures = schedule::Share{static_cast<std::uint32_t>(limit)};
    }
    if (next(words) == 0) job.plan.unrepeatable = "a hazard";
    scheduler_.emplace(std::move(job), std::vector(runners, schedule::Runner{"r", capacity_}));
  }

  void handle(const std::string& text) {
    protocol::Line line = protocol::decode(text, hosts_);
    if (auto* report = std::get_if<messages::Report>(&line.message)) {
      return scheduler_->report(line.attempt.value(), std::move(*report));
    }
    const auto& result = std::get<events::TaskFinished>(line.message);
    if (scheduler_->holds(line.attempt.value(), result.host)) {
      scheduler_->finish_task(result.host, result.outcome);
    }
  }

  void handle_signal(const std::string& verb, std::istream& words) {
    const std::uint32_t value = next(words);
    if (verb == "advance") {
      advance(base::Millis{value});
    } else if (verb == "lose") {
      scheduler_->lose(value, "lost", base::Millis{next(words)});
    } else if (verb == "join") {
      scheduler_->join(value, capacity_);
      scheduler_->ready(value);
    } else if (verb == "stop") {
      scheduler_->stop(static_cast<schedule::Stop>(value), "told to");
    } else {
      scheduler_->cancel(events::HostState::not_run, "cancelled");
    }
  }

 private:
  void advance(base::Millis now) {
    std::string out;
    for (const schedule::Action& action : scheduler_->advance(now)) {
      if (const auto* send = std::get_if<schedule::Send>(&action)) {
        out += fmt::format("send {} {}", send->runner,
                           protocol::encode("run", send->attempt, send->order));
      } else if (const auto* retire = std::get_if<schedule::Retire>(&action)) {
        out += fmt::format("retire {}\n", retire->runner);
      } else if (const auto* ended =
                     std::get_if<events::HostEnded>(&std::get<events::Event>(action).what)) {
        out += fmt::format("ended {} {}\n", ended->host, name(ended->state));
      }
    }
    std::cout << out << (scheduler_->finished() ? "finished\n" : "running\n") << std::flush;
  }

  std::size_t hosts_ = 0;
  schedule::Capacity capacity_;
  std::optional<schedule::Scheduler> scheduler_;
};

}  // namespace

int main() try {
  std::ios::sync_with_stdio(false);
  std::optional<Run> run;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    const auto verb = next<std::string>(words);
    if (verb == "job") {
      run.emplace(words);
    } else if (std::isdigit(static_cast<unsigned char>(verb.at(0))) != 0) {
      run.value().handle(line);
    } else {
      run.value().handle_signal(verb, words);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "scheduler_pipe: " << error.what() << '\n';
  return 1;
}
