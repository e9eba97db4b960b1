#include "host_prober.hpp"

#include <algorithm>

namespace clushible::engine {
namespace {

// How long to wait for runners that are still starting, so that they share the probes.
constexpr base::Millis starting_runner_wait{1000};
constexpr base::Millis ended_probe_interval{1000};
// A host that has just finished a task answers at once, or is on its way down.
constexpr base::Millis ended_host_limit{3000};
// Far above what a probe takes. They only bound the wait for a runner that hangs.
constexpr base::Millis fresh_request_limit{120'000};
constexpr base::Millis limit_per_host{100};

void answer_unknown(const std::map<std::string, HostProber::Answered>& hosts) {
  for (const auto& [host, answered] : hosts) answered(host, {});
}

}  // namespace

void HostProber::probe_all(const std::vector<std::string>& hosts, const schedule::Options& options,
                           Answered answered) {
  options_ = options;
  asked_at_ = pool_.now();
  for (const std::string& host : hosts) unplaced_.emplace(host, answered);
}

void HostProber::probe_ended(RunnerId runner, const std::string& host, Answered answered) {
  ended_[runner].emplace(host, std::move(answered));
}

void HostProber::send(RunnerId runner, Hosts hosts, bool is_fresh) {
  if (!pool_[runner].parsed) return answer_unknown(hosts);
  protocol::ProbeHosts order{
      next_id_++, {}, is_fresh, is_fresh ? base::Millis{0} : ended_host_limit};
  for (const auto& [host, answered] : hosts) order.hosts.push_back(host);
  pool_.send(runner, protocol::encode(order));
  const base::Millis limit =
      (is_fresh ? fresh_request_limit : 2 * ended_host_limit) + limit_per_host * std::ssize(hosts);
  requests_[order.id] = {runner, std::move(hosts), is_fresh, pool_.now() + limit};
}

void HostProber::place() {
  std::vector<schedule::Runner> ready, alive;
  bool is_any_starting = false;
  for (const PooledRunner& member : pool_.members()) {
    const auto capacity = [](bool has) {
      return has ? std::optional(schedule::Capacity{}) : std::nullopt;
    };
    ready.push_back({member.name, capacity(member.parsed)});
    alive.push_back({member.name, capacity(member.session != nullptr)});
    is_any_starting = is_any_starting || (member.session && !member.parsed);
  }
  const base::Millis waited = pool_.now() - asked_at_;
  if (is_any_starting && waited < starting_runner_wait) return;

  schedule::Job job{.options = options_};
  for (const auto& [host, answered] : unplaced_) job.targets.push_back(host);
  const schedule::PlacementIndex places(job, ready);
  std::map<RunnerId, Hosts> shares;
  Hosts unplaceable;
  for (events::HostId host = 0; host < job.targets.size(); ++host) {
    const std::size_t rule = places.rule_of(host);
    if (const auto choices = places.choices(rule, ready); !choices.empty()) {
      shares[choices[host % choices.size()]].insert(unplaced_.extract(job.targets[host]));
    } else if (places.choices(rule, alive).empty() || waited > fresh_request_limit) {
      unplaceable.insert(unplaced_.extract(job.targets[host]));
    }
  }
  answer_unknown(unplaceable);
  for (auto& [runner, hosts] : shares) send(runner, std::move(hosts), true);
}

void HostProber::advance(bool is_urgent) {
  if (!unplaced_.empty()) place();
  if (!ended_.empty() && (is_urgent || pool_.now() >= next_ended_probes_)) {
    next_ended_probes_ = pool_.now() + ended_probe_interval;
    for (auto& [runner, hosts] : std::exchange(ended_, {})) send(runner, std::move(hosts), false);
  }
  std::erase_if(requests_, [&](const auto& entry) {
    const bool is_late = pool_.now() > entry.second.deadline;
    if (is_late) answer_unknown(entry.second.hosts);
    return is_late;
  });
}

void HostProber::handle(RunnerId runner, protocol::HostsProbed answer) {
  const auto request = requests_.find(answer.id);
  if (request == requests_.end() || request->second.runner != runner) return;
  for (const auto& [host, answered] : request->second.hosts) {
    answered(host, std::move(answer.hosts[host]));
  }
  requests_.erase(request);
}

void HostProber::lose(RunnerId runner) {
  for (auto& [id, request] : requests_) {
    if (request.runner != runner) continue;
    if (request.is_fresh) unplaced_.merge(request.hosts);
    request.deadline = {};
  }
}

}  // namespace clushible::engine
