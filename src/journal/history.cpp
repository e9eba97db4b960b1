#include "clushible/journal/history.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <numeric>
#include <set>
#include <unordered_map>

#include "clushible/base/error.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/journal/secrets.hpp"
#include "clushible/journal/summary.hpp"

namespace clushible::journal {
namespace {

// Bounds the files opened before a run starts.
constexpr std::size_t recent_runs = 100;

std::vector<std::filesystem::path> journals_or_none(const Store& store) {
  try {
    return store.journals();
  } catch (const base::Error&) {
    return {};
  }
}

bool same_playbook(const events::RunStarted& a, const events::RunStarted& b) {
  return a.playbook == b.playbook && a.cluster == b.cluster && a.directory == b.directory;
}

// Visits the earlier runs of the same playbook among the `most` latest, while `visit` wants more.
void visit_earlier(const Store& store, const events::RunStarted& run, std::size_t most,
                   auto&& visit) {
  for (const auto& journal : journals_or_none(store)) {
    if (!run.id.empty() && journal.stem().string() >= run.id) continue;
    if (most-- == 0) return;
    const auto earlier = saved_summary(journal, Depth::run);
    if (earlier && same_playbook(earlier->run, run) && !visit(journal, *earlier)) {
      return;
    }
  }
}

// Who started the run; an empty person if its journal was cut too early to say.
Person starter_of(const std::filesystem::path& journal) {
  const auto summary = saved_summary(journal, Depth::run);
  const auto run = summary ? summary->run : read_start(journal).value_or(events::RunStarted{});
  return {run.user, run.unattended, run.cluster};
}

}  // namespace

std::int64_t latest_order_ms(const Store& store) {
  constexpr std::int64_t year_2200 = 7'258'118'400'000;
  const auto journals = journals_or_none(store);
  if (journals.empty()) return 0;
  try {
    auto summary = saved_summary(journals.front(), Depth::run);
    if (!summary)
      summary = Summary{.run = read_start(journals.front()).value_or(events::RunStarted{})};
    const auto parts = {summary->run.unix_ms, summary->run.skew_ms, summary->milliseconds};
    const bool is_sound = std::ranges::all_of(parts, [](auto ms) { return ms < year_2200; });
    return is_sound ? std::accumulate(parts.begin(), parts.end(), std::int64_t{0}) : 0;
  } catch (const base::Error&) {
    return 0;
  }
}

std::vector<base::Millis> earlier_durations(const Store& store, const events::RunStarted& run) {
  std::vector<base::Millis> durations(run.targets.size());
  std::unordered_map<std::string_view, events::HostId> wanted;
  for (events::HostId id = 0; id < run.targets.size(); ++id) wanted.emplace(run.targets[id], id);
  int runs_left = 10;
  visit_earlier(store, run, recent_runs, [&](const auto& journal, const Summary&) {
    const auto earlier = saved_summary(journal, Depth::hosts).value_or(Summary{});
    for (const auto& host : earlier.hosts) {
      const auto target = wanted.find(host.name);
      if (target == wanted.end() || !events::succeeded(host.state)) continue;
      durations[target->second] = base::Millis{host.milliseconds};
      wanted.erase(target);
    }
    return !wanted.empty() && --runs_left > 0;
  });
  return durations;
}

std::uint32_t expected_results(const Store& store, const events::RunStarted& run) {
  std::uint32_t results = 0;
  visit_earlier(store, run, recent_runs, [&](const auto&, const Summary& earlier) {
    if (earlier.run.replay == run.replay) results = earlier.results_per_host;
    return results == 0;
  });
  return results > 0 ? results : run.tasks;
}

std::optional<std::int64_t> last_success_ms(const Store& store, const events::RunStarted& run) {
  std::optional<std::int64_t> when;
  visit_earlier(store, run, SIZE_MAX, [&](const auto&, const Summary& earlier) {
    if (earlier.ended && earlier.exit == 0 && earlier.run.check == run.check) {
      when = earlier.run.unix_ms + earlier.milliseconds;
    }
    return !when;
  });
  return when;
}

std::optional<std::filesystem::path> previous_run(const Store& store,
                                                  const events::RunStarted& run) {
  // Not by summaries: a run whose controller died may have none.
  for (const auto& journal : store.journals()) {
    if (journal.stem().string() >= run.id || in_progress(journal)) continue;
    const auto earlier = read_start(journal);
    if (earlier && same_playbook(*earlier, run)) return journal;
  }
  return std::nullopt;
}

std::size_t prune(const Store& store, const Options& limits, const std::set<std::string>* saved) {
  const auto beyond = [](std::int64_t value, std::int64_t limit) {
    return limit > 0 && value > limit;
  };
  constexpr std::int64_t day = 86'400;
  constexpr std::int64_t megabyte = 1 << 20;
  const auto now = std::time(nullptr);
  std::set<Person> people{Person{}};
  std::int64_t runs = 0;
  std::int64_t bytes = 0;
  std::size_t removed = 0;
  for (const auto& journal : journals_or_none(store)) {
    struct stat about {};
    if (::lstat(journal.c_str(), &about) != 0 || about.st_uid != ::geteuid()) continue;
    try {
      const bool latest = people.insert(starter_of(journal)).second;
      bytes += about.st_size;
      const bool surplus =
          beyond(++runs, limits.keep_runs) || beyond(bytes, limits.keep_megabytes * megabyte);
      const bool old = beyond(now - about.st_mtime, limits.keep_days * day);
      if ((!old && (latest || !surplus)) || in_progress(journal)) continue;
      if (saved != nullptr && !saved->contains(journal.stem())) continue;
      read_start(journal);  // throws for another format, whatever its summary says
    } catch (const base::Error&) {
      continue;
    }
    ::unlink(summary_path(journal).c_str());
    ::unlink(secrets_path(journal).c_str());
    removed += ::unlink(journal.c_str()) == 0 ? 1 : 0;
  }
  return removed;
}

}  // namespace clushible::journal
