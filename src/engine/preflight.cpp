#include "preflight.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "clushible/base/overloaded.hpp"
#include "clushible/base/text.hpp"

namespace clushible::engine {
namespace {

constexpr std::size_t max_warnings = 20;
// A runner may be this many times slower than the first, on top of --runner-timeout.
constexpr int slowest_factor = 10;

bool matches_any(const std::map<std::string, std::string>& digests, const std::string& name) {
  const auto found = digests.find(name);
  return found != digests.end() && found->second.empty();
}

}  // namespace

void Preflight::ask_for_inventory() {
  for (RunnerId runner = 0; runner < pool_.members().size() && !describer_; ++runner) {
    if (pool_[runner].parsed && (pool_.is_home(runner) || !pool_.home())) {
      describer_ = runner;
      pool_.send(runner, protocol::encode_describe(setup_.runner.limit));
    }
  }
}

void Preflight::pass_on(const std::vector<std::string>& warnings) {
  for (std::size_t index = 0; index < std::min(warnings.size(), max_warnings); ++index) {
    client_.event({pool_.now(), events::Notice{true, "Ansible: " + warnings[index]}});
  }
}

void Preflight::take_ansible(PooledRunner& member, messages::Ansible ansible) {
  member.ansible = std::move(ansible);
  if (member.ansible.mode == messages::RunnerMode::unaccelerated && setup_.runner.accelerate) {
    const auto text = fmt::format("runner {}: no accelerators on ansible-core {}, since {}",
                                  member.name, member.ansible.version, member.ansible.reason);
    client_.event({pool_.now(), events::Notice{true, text}});
  }
}

void Preflight::take_survey(RunnerId runner, messages::Survey survey) {
  PooledRunner& member = pool_[runner];
  member.ready = true;
  member.loaded = survey.loaded;
  if (survey_ || (best_ && member.ansible.mode == messages::RunnerMode::basic)) return;
  if (!best_) surveyed_at_ = pool_.now();
  if (best_ && best_->ansible.mode != messages::RunnerMode::basic && !pool_.is_home(runner)) return;
  best_ = std::move(survey);
  best_->ansible = member.ansible;
  surveyor_ = member.name;
  choose_survey();
}

void Preflight::choose_survey() {
  if (survey_ || !best_) return;
  const auto is_to_come = [](const PooledRunner& member) {
    return member.session && !member.ready;
  };
  const bool is_final =
      surveyor_ == setup_.home && best_->ansible.mode != messages::RunnerMode::basic;
  if (!is_final && std::ranges::any_of(pool_.members(), is_to_come)) return;
  survey_ = std::exchange(best_, {});
  for (const RunnerFailure& failure : std::exchange(failures_, {})) {
    client_.event({surveyed_at_, events::RunnerLost{failure.runner, failure.reason}});
  }
}

void Preflight::handle(RunnerId runner, protocol::Message&& message) {
  PooledRunner& member = pool_[runner];
  std::visit(base::Overloaded{
                 [&](messages::Probe& probe) {
                   if (auto why = schedule::why_too_small(probe); !why.empty()) {
                     pool_.drop(runner, {std::move(why), true, true});
                   }
                   member.probe = std::move(probe);
                 },
                 [&](messages::Ansible& ansible) { take_ansible(member, std::move(ansible)); },
                 [&](protocol::Parsed& parsed) {
                   member.parsed = true;
                   if (!warner_) std::tie(warner_, parsed_at_) = std::pair(runner, pool_.now());
                   if (warner_ == runner) pass_on(parsed.warnings);
                   ask_for_inventory();
                 },
                 [&](messages::Inventory& inventory) {
                   if (describer_ == runner && !inventory_) inventory_ = std::move(inventory);
                 },
                 [&](messages::Survey& survey) { take_survey(runner, std::move(survey)); },
                 [](const auto&) {},
             },
             message);
}

void Preflight::lose(RunnerId runner, const Loss& loss) {
  const PooledRunner& member = pool_[runner];
  if (!survey_) {
    failures_.push_back({member.name, loss.reason, member.refusal.status});
  } else if (!member.has_joined || member.ready || member.tries == 0) {
    client_.event({pool_.now(), events::RunnerLost{member.name, loss.reason}});
  }
  if (warner_ == runner && !survey_) warner_.reset();
  if (describer_ == runner && !inventory_) describer_.reset();
}

void Preflight::tick() {
  ask_for_inventory();
  choose_survey();
  const bool is_surveyed = best_ || survey_;
  if (!warner_ && !is_surveyed) return;
  const base::Millis limit = setup_.engine.runner_timeout +
                             slowest_factor * ((is_surveyed ? surveyed_at_ : parsed_at_) - began_);
  for (RunnerId runner = 0; runner < pool_.members().size(); ++runner) {
    const PooledRunner& member = pool_[runner];
    if (!(is_surveyed ? member.ready : member.parsed) && pool_.now() > member.opened + limit) {
      pool_.drop(runner, {fmt::format("its Ansible has not read the project after {}",
                                      base::format_duration(limit))});
    }
  }
}

void Preflight::require_release(RunnerId runner) {
  const std::string& version = pool_[runner].ansible.version;
  if (!survey_ || version.empty()) return;
  if (const auto release = messages::release_of(survey_->ansible.version);
      release != messages::release_of(version)) {
    pool_.drop(runner, {fmt::format("it has ansible-core {}, and batches that share values "
                                    "need one release, here {}",
                                    version, release),
                        true, true});
  }
}

void Preflight::require_hashing(RunnerId runner) {
  const std::string& hashing = pool_[runner].ansible.hashing;
  if (!survey_ || !survey_->uses_sets || hashing.empty() || hashing == survey_->ansible.hashing) {
    return;
  }
  pool_.drop(runner, {"filters such as `difference` would give another order there; all runners "
                      "need one minor version of Python, and one value of PYTHONHASHSEED",
                      true, true});
}

void Preflight::require_same_files(RunnerId runner) {
  const PooledRunner& member = pool_[runner];
  if (!survey_ || !member.ready || member.name == surveyor_ ||
      member.ansible.mode == messages::RunnerMode::basic ||
      survey_->ansible.mode == messages::RunnerMode::basic) {
    return;
  }
  std::vector<std::pair<std::string, std::string>> odd;
  std::ranges::set_symmetric_difference(member.loaded, survey_->loaded, std::back_inserter(odd));
  std::erase_if(odd, [&](const auto& entry) {
    return matches_any(member.loaded, entry.first) || matches_any(survey_->loaded, entry.first);
  });
  if (odd.empty()) return;
  if (surveyor_ != setup_.home) {
    refusal_ = fmt::format(
        "without the home runner {}, it is not known which is right: {} is not the same on {} as "
        "on {}; name one with --localhost",
        setup_.home, odd.front().first, member.name, surveyor_);
  }
  pool_.drop(runner, {fmt::format("it is left out, since {} is not the same there as on {}",
                                  odd.front().first, surveyor_),
                      true, true});
}

void Preflight::require_sharing(RunnerId runner) {
  const messages::Ansible& ansible = pool_[runner].ansible;
  if (ansible.mode != messages::RunnerMode::basic) return;
  pool_.drop(runner, {fmt::format("its ansible-core {} has only the basic mode, which cannot "
                                  "share this run, since {}",
                                  ansible.version, ansible.reason),
                      true, true});
}

void Preflight::report_absent_runners() {
  for (const PooledRunner& member : pool_.members()) {
    if (member.session && !member.probe && !member.has_joined) {
      client_.event(
          {pool_.now(), events::RunnerLost{member.name, "it had not answered when the run ended"}});
    }
  }
}

void Preflight::throw_failure() const {
  throw_no_runner(failures_, setup_.runners.empty());
}

}  // namespace clushible::engine
