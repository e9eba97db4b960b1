#include "clushible/rollout/planning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "clushible/base/text.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/table.hpp"
#include "clushible/rollout/drain.hpp"

namespace clushible::rollout {
namespace {

using events::HostId;
using Verdict = schedule::Plan::Verdict;

std::string folded(const schedule::Job& job, const std::vector<HostId>& hosts) {
  return nodeset::fold(names_of(job, hosts));
}

std::vector<HostId> ids_where(const schedule::Job& job, auto&& is_wanted) {
  std::vector<HostId> hosts;
  for (HostId host = 0; host < job.targets.size(); ++host) {
    if (is_wanted(job.targets[host])) hosts.push_back(host);
  }
  return hosts;
}

std::string demand_of(const schedule::Job& job, const schedule::Demand& demand) {
  const char* how = demand.are_failing ? "in the same run, after a failure there"
                    : demand.tie.need == messages::Need::worked ? "in the same run"
                                                                : "brought up to date first";
  return fmt::format("{} needs {} to be {}", schedule::cite(demand.tie), folded(job, demand.hosts),
                     how);
}

// The command line with other targets, and without the flags that divide them into passes.
std::string one_pass_command(const config::Settings& settings, std::vector<std::string> flags) {
  constexpr auto left_out = std::to_array<std::string_view>(
      {"--targets", "--exclude", "--all", "--hostfile", "--limit", "--no-limit", "--within",
       "--stale", "--canary", "--converge", "--waves", "--before-wave", "--after-wave", "--state",
       "--drain", "--max-drained", "--by"});
  config::Settings scratch;
  const auto table = config::option_table(scratch);
  config::CommandLine line{.assignments = settings.line.assignments};
  std::set<std::string> typed;
  std::erase_if(line.assignments, [&](const config::Assignment& given) {
    if (given.option == config::unknown_option) return false;
    const std::string flag = table[given.option].long_flag();
    return std::ranges::count(left_out, *typed.insert(flag).first) > 0;
  });
  // These come from a config file.
  const bool has_canary = std::ranges::any_of(
      flags, [](const std::string& flag) { return flag.starts_with("--canary"); });
  if (settings.schedule.canary > 0 && !typed.contains("--canary") && !has_canary) {
    flags.emplace_back("--canary=0");
  }
  if (settings.rollout.stale && !typed.contains("--stale")) flags.emplace_back("--stale=off");
  if (settings.rollout.converge && !typed.contains("--converge"))
    flags.emplace_back("--no-converge");
  const auto added = config::parse_command_line(flags).assignments;
  line.assignments.insert(line.assignments.begin(), added.begin(), added.end());
  return config::display_command(line);
}

}  // namespace

std::vector<std::string> names_of(const schedule::Job& job, const std::vector<HostId>& hosts) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const HostId host : hosts) names.push_back(job.targets[host]);
  return names;
}

std::vector<messages::Tie> Planning::ties_of(const schedule::Job& job) const {
  if (job.options.allow_partial || job.decision.split == schedule::Split::independent) return {};
  const messages::Survey& survey = preparation_.survey();
  if (survey.ansible.mode != messages::RunnerMode::basic) return survey.ties;
  if (!settings_.runner.inquiry.module.empty()) return {};
  return {{.what = "a playbook that the basic mode cannot read",
           .need = messages::Need::worked,
           .hosts = ids_where(job, [](const auto&) { return true; })}};
}

schedule::Part Planning::part_of(const schedule::Job& job, std::vector<HostId> wanted) {
  std::ranges::sort(wanted);
  schedule::Part part{
      .wanted = std::move(wanted),
      .locked = ids_where(job, [&](const std::string& host) { return locked_.contains(host); }),
      .on_hold = ids_where(job, [&](const std::string& host) { return filter_.is_on_hold(host); }),
      .canary = settings_.schedule.canary,
      .has_retries = job.options.retries > 0,
      .is_rolling = drains(settings_),
      .is_unattended = preparation_.start({}).unattended};
  for (const selection::Wave& wave : preparation_.waves()) {
    std::ranges::copy_if(part.wanted, std::back_inserter(part.waves.emplace_back()),
                         [&](HostId host) { return wave.hosts.contains(job.targets[host]); });
  }
  const bool is_part = part.wanted.size() < job.targets.size() || part.canary > 0 ||
                       part.waves.size() > 1 || part.is_rolling;
  if (const auto ties = ties_of(job); is_part && settings_.line.command != "lint") {
    const bool minds_failed = std::ranges::any_of(ties, &messages::Tie::minds_failed);
    const bool minds_down = std::ranges::any_of(ties, &messages::Tie::minds_down);
    filter_.probe_once(names_of(job, ids_where(job, [&](const std::string& host) {
                                  return minds_down ||
                                         (minds_failed && records_.was_unreachable(host));
                                })));
  }
  part.down = ids_where(job, [&](const auto& host) { return filter_.probe_of(host).is_down(); });
  // A check of the whole would change no host before it reads it.
  part.is_settled = [this, &job](HostId host) {
    const std::string& name = job.targets[host];
    return settings_.runner.check || checked_.contains(name) ||
           records_.is_settled(name, filter_.probe_of(name));
  };
  part.is_failing = [this, &job](HostId host) {
    const std::string& name = job.targets[host];
    return !checked_.contains(name) && !filter_.is_on_hold(name) &&
           records_.is_failing(name, filter_.probe_of(name));
  };
  part.is_rescued = [this, &job](HostId host) {
    return !filter_.is_on_hold(job.targets[host]) && records_.was_rescued(job.targets[host]);
  };
  return part;
}

void Planning::replan(schedule::Job& job, const std::vector<HostId>& wanted) {
  schedule::Part part = part_of(job, wanted);
  std::erase_if(part.wanted, [&](HostId host) { return filter_.is_on_hold(job.targets[host]); });
  job.plan = schedule::plan_part(ties_of(job), part);
  job.hosts = job.plan.hosts;
  job.options.canary = job.plan.canary;
  explain(job);
}

schedule::Job Planning::plan() {
  const auto plan_for_targets = [&] {
    schedule::Job job = preparation_.survey_for(filter_.targets());
    std::vector<HostId> wanted(filter_.targets().size());
    std::iota(wanted.begin(), wanted.end(), 0);
    std::erase_if(wanted, [&](HostId host) { return filter_.is_skipped(job.targets[host]); });
    replan(job, wanted);
    return job;
  };
  schedule::Job job = plan_for_targets();
  if (job.plan.verdict != Verdict::go) return job;
  preparation_.check_guards(nodeset::NodeSet(touched_by(job)));
  if (job.plan.taken_in.empty()) {
    // Which hosts the check will leave to the second pass is not known yet.
    const bool converges = settings_.rollout.converge && !settings_.runner.check;
    if (converges && !job.plan.unrepeatable.empty() && job.hosts.size() > 1 &&
        !preparation_.start({}).unattended) {
      job.plan.verdict = Verdict::needs_one_pass;
      job.plan.unmet = {*std::ranges::find(job.plan.ties, job.plan.unrepeatable, schedule::cite),
                        job.hosts};
      job.decision.refusal = refusal_of(job);
    }
    return job;
  }
  // The runners number the hosts as the report does, so they must start afresh.
  filter_.take_in(nodeset::NodeSet(names_of(job, job.hosts)));
  preparation_.restart(settings_.runner.check || settings_.rollout.converge);
  schedule::Job larger = plan_for_targets();
  larger.decision.notices = job.decision.notices;
  return larger;
}

std::vector<std::string> Planning::touched_by(const schedule::Job& job) {
  return (nodeset::NodeSet(names_of(job, job.hosts)) |
          nodeset::NodeSet(names_of(job, job.plan.leaders)))
      .names();
}

std::string Planning::refusal_of(const schedule::Job& job) {
  const schedule::Plan& plan = job.plan;
  // Those that an unattended run would come to, in one pass or with enough canaries.
  schedule::Part part = part_of(job, plan.hosts);
  part.waves.clear();
  part.locked.clear();
  part.is_rolling = part.is_rolling && plan.verdict != Verdict::needs_one_pass;
  part.is_unattended = true;
  const schedule::Plan with_canaries = schedule::plan_part(ties_of(job), part);
  part.canary = 0;
  const std::vector<HostId> hosts = schedule::plan_part(ties_of(job), part).hosts;
  const nodeset::NodeSet targets(names_of(job, hosts));
  std::vector<std::string> flags{"-w", nodeset::fold(targets)};
  if (const auto canaries = with_canaries.canary;
      canaries > 0 && canaries < hosts.size() && with_canaries.in_every_pass.empty()) {
    flags.push_back(fmt::format("--canary={}", canaries));
  }
  if (targets.size() < job.targets.size()) {
    flags.insert(flags.end(), {"--within", nodeset::fold(job.targets)});
  }
  if (drains(settings_)) {
    flags.emplace_back(plan.verdict == Verdict::needs_one_pass ? "--drain=off" : "--drain=slurm");
  }
  return fmt::format(
      "{}{}, so nothing has been changed. This would work:\n  {}\nOr give --allow-partial, if each "
      "pass may be one ansible-playbook --limit of its hosts",
      demand_of(job, plan.unmet),
      plan.verdict == Verdict::needs_one_pass ? ", which several passes cannot give" : "",
      one_pass_command(settings_, std::move(flags)));
}

void Planning::explain(schedule::Job& job) {
  const schedule::Plan& plan = job.plan;
  auto& notices = job.decision.notices;
  if (plan.verdict == Verdict::lacks_hosts || plan.verdict == Verdict::needs_one_pass) {
    if (job.decision.refusal.empty()) job.decision.refusal = refusal_of(job);
  }
  if (plan.verdict == Verdict::awaits_release && job.decision.refusal.empty()) {
    const auto hold = describe(*hold_of(filter_.holds(), job.targets[plan.unmet.hosts.front()]));
    job.decision.refusal = fmt::format(
        "{0} needs to change {1}, so nothing has been changed; {1} is {2}\nrelease it, or give "
        "--allow-partial if the playbook may do without it",
        schedule::cite(plan.unmet.tie), folded(job, plan.unmet.hosts), hold);
  }
  for (const schedule::Demand& demand : plan.taken_in) {
    notices.push_back(
        {false, fmt::format("taking more hosts in, since {}", demand_of(job, demand))});
  }
  if (plan.canary > settings_.schedule.canary) {
    notices.push_back({true, fmt::format("the canaries are {}, since the others read them",
                                         base::counted(plan.canary, "host"))});
  }
  for (const messages::Tie& tie : plan.ties) {
    const auto leaders = schedule::leaders_of({tie}, plan.down);
    if (tie.takes_first && !leaders.empty() && leaders.front() != tie.hosts.front()) {
      notices.push_back(
          {true, fmt::format("{} runs on {}, since {} is down", schedule::cite(tie),
                             job.targets[leaders.front()], job.targets[tie.hosts.front()])});
    }
  }
  const auto& ties = preparation_.survey().ties;
  const auto read = std::ranges::find(ties, messages::Stops::never, &messages::Tie::stops);
  if (job.options.allow_partial && read != ties.end() &&
      (plan.has_passes || plan.hosts.size() < job.targets.size())) {
    notices.push_back(
        {false, fmt::format("{} sees only the hosts of each pass", schedule::cite(*read))});
  }
}

std::string describe_part(const schedule::Job& job) {
  const schedule::Plan& plan = job.plan;
  if (!plan.reads_others() || (plan.hosts.size() == job.targets.size() && !plan.has_passes))
    return {};
  const nodeset::NodeSet worked(names_of(job, plan.hosts));
  std::string text = fmt::format("worked on: {}\n", nodeset::fold(worked));
  for (const messages::Tie& tie : plan.ties) {
    const auto sources = tie.is_once ? schedule::leaders_of({tie}, plan.down) : tie.hosts;
    const auto read =
        nodeset::NodeSet(names_of(job, sources)) - (plan.has_passes ? nodeset::NodeSet() : worked);
    if (read.empty() || tie.stops != messages::Stops::never || !tie.delegates.empty()) continue;
    text +=
        fmt::format("{} {}, for {}\n", tie.is_once ? "run once on:" : "read:", nodeset::fold(read),
                    schedule::cite(tie));
  }
  if (!plan.down.empty()) text += fmt::format("down: {}\n", folded(job, plan.down));
  return base::printable(text);
}

}  // namespace clushible::rollout
