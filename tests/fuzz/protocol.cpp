// A runner's bytes, through the decoder and into the scheduler of a coordinated run.
#include <cstdint>
#include <cstdlib>

#include "../unit/schedule/decisions.hpp"
#include "clushible/protocol/lines.hpp"
#include "clushible/protocol/messages.hpp"
#include "clushible/schedule/scheduler.hpp"

using namespace clushible;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  schedule::Job job{.targets = {"a", "b", "c", "d"}, .hosts = {0, 1, 2, 3}};
  job.decision = schedule::any_decision(size);
  const schedule::Capacity capacity{1, 4, 1, 1, 1};
  schedule::Scheduler scheduler(job, {{"r1", capacity}, {"r2", capacity}});
  scheduler.advance({});

  protocol::Lines lines;
  lines.feed(std::string(protocol::greeting) + '\n');
  for (const auto text : lines.feed({reinterpret_cast<const char*>(data), size})) {
    protocol::Line line = protocol::decode(text, job.targets.size());
    if (auto* report = std::get_if<messages::Report>(&line.message); report && line.attempt) {
      scheduler.report(*line.attempt, std::move(*report));
      for (const auto& action : scheduler.advance({})) {
        if (const auto* send = std::get_if<schedule::Send>(&action)) {
          protocol::encode("run", send->attempt, send->order);
        }
      }
    }
  }
  scheduler.cancel(events::HostState::not_run, "enough");
  scheduler.advance({});
  if (!scheduler.finished()) std::abort();
  return 0;
}
