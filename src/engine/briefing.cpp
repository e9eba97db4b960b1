#include "briefing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "clushible/base/overloaded.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::engine {
namespace {

constexpr std::size_t most_warnings = 20;
// A runner may be this many times slower than the first, on top of --runner-timeout.
constexpr int slowest_factor = 10;

}  // namespace

void Briefing::ask_for_inventory() {
  for (RunnerId runner = 0; runner < roster_.members().size() && !describer_; ++runner) {
    if (roster_[runner].session && roster_[runner].parsed) {
      describer_ = runner;
      roster_.send(runner, protocol::encode_describe(setup_.runner.limit));
    }
  }
}

void Briefing::pass_on(const std::vector<std::string>& warnings) {
  for (std::size_t index = 0; index < std::min(warnings.size(), most_warnings); ++index) {
    watcher_.event({roster_.now(), model::Notice{true, "Ansible: " + warnings[index]}});
  }
}

void Briefing::take_ansible(Member& member, model::Ansible ansible) {
  member.ansible = std::move(ansible);
  if (member.ansible.mode == model::RunnerMode::unaccelerated && setup_.runner.accelerate) {
    const auto text = fmt::format("runner {}: no accelerators on ansible-core {}, since {}",
                                  member.name, member.ansible.version, member.ansible.reason);
    watcher_.event({roster_.now(), model::Notice{true, text}});
  }
}

void Briefing::take_survey(Member& member, model::Survey survey) {
  member.ready = true;
  if (survey_ || (best_ && member.ansible.mode == model::RunnerMode::basic)) return;
  best_ = std::move(survey);
  best_->ansible = member.ansible;
  surveyed_at_ = roster_.now();
  choose_survey();
}

void Briefing::choose_survey() {
  const auto may_do_better = [](const Member& member) {
    return member.session && member.probe && !member.ready;
  };
  if (survey_ || !best_ ||
      (best_->ansible.mode == model::RunnerMode::basic &&
       roster_.now() < surveyed_at_ + setup_.engine.runner_timeout &&
       std::ranges::any_of(roster_.members(), may_do_better))) {
    return;
  }
  survey_ = std::exchange(best_, {});
  for (const Failure& failure : std::exchange(failures_, {})) {
    watcher_.event({surveyed_at_, model::RunnerLost{failure.runner, failure.reason}});
  }
}

void Briefing::hear(RunnerId runner, protocol::Message message) {
  Member& member = roster_[runner];
  std::visit(base::Overloaded{
                 [&](model::Probe& probe) {
                   if (auto why = schedule::why_too_small(probe); !why.empty()) {
                     roster_.drop(runner, {std::move(why), true, true});
                   }
                   member.probe = std::move(probe);
                 },
                 [&](model::Ansible& ansible) { take_ansible(member, std::move(ansible)); },
                 [&](protocol::Parsed& parsed) {
                   member.parsed = true;
                   if (!describer_) pass_on(parsed.warnings);
                   ask_for_inventory();
                 },
                 [&](model::Inventory& inventory) {
                   if (describer_ == runner && !inventory_) inventory_ = std::move(inventory);
                 },
                 [&](model::Survey& survey) { take_survey(member, std::move(survey)); },
                 [](const auto&) {},
             },
             message);
}

void Briefing::lose(RunnerId runner, const Loss& loss) {
  const Member& member = roster_[runner];
  if (!survey_) {
    failures_.push_back({member.name, loss.reason, !member.refusal.empty()});
  } else if (!member.has_joined || member.ready || member.tries == 0) {
    watcher_.event({roster_.now(), model::RunnerLost{member.name, loss.reason}});
  }
  if (describer_ == runner && !inventory_) {
    describer_.reset();
    ask_for_inventory();
  }
}

void Briefing::drop_stragglers() {
  choose_survey();
  if (!survey_) return;
  const base::Millis limit =
      setup_.engine.runner_timeout + slowest_factor * (surveyed_at_ - began_);
  for (RunnerId runner = 0; runner < roster_.members().size(); ++runner) {
    const Member& member = roster_[runner];
    if (!member.ready && roster_.now() > member.opened + limit) {
      roster_.drop(runner, {fmt::format("its Ansible has not read the project after {}",
                                        base::format_duration(limit))});
    }
  }
}

void Briefing::require_release(RunnerId runner) {
  const std::string& version = roster_[runner].ansible.version;
  if (!survey_ || version.empty()) return;
  if (const auto release = model::release_of(survey_->ansible.version);
      release != model::release_of(version)) {
    roster_.drop(runner, {fmt::format("it has ansible-core {}, and batches that share values "
                                      "need one release, here {}",
                                      version, release),
                          true, true});
  }
}

void Briefing::require_sharing(RunnerId runner) {
  const model::Ansible& ansible = roster_[runner].ansible;
  if (ansible.mode != model::RunnerMode::basic) return;
  roster_.drop(runner, {fmt::format("its ansible-core {} has only the basic mode, which cannot "
                                    "share this run, since {}",
                                    ansible.version, ansible.reason),
                        true, true});
}

void Briefing::name_absentees() {
  for (const Member& member : roster_.members()) {
    if (member.session && !member.probe && !member.has_joined) {
      watcher_.event({roster_.now(),
                      model::RunnerLost{member.name, "it had not answered when the run ended"}});
    }
  }
}

base::Error Briefing::failure() const {
  const auto refusal = std::ranges::find(failures_, true, &Failure::is_refusal);
  if (refusal != failures_.end()) {
    return base::Error("Ansible stopped on {} before any task:\n{}", refusal->runner,
                       refusal->reason);
  }
  if (setup_.runners.empty() && !failures_.empty()) {
    return base::Error("this machine cannot be the runner: {}", failures_.front().reason);
  }
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const Failure& failure : failures_) by_reason[failure.reason].push_back(failure.runner);
  std::string text;
  for (const auto& [reason, runners] : by_reason) {
    text += fmt::format("\n  {}: {}", nodeset::fold(runners), reason);
  }
  return base::Error("no usable runner{}", text);
}

}  // namespace clushible::engine
