#include "clushible/report/impact.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/report/interdiff.hpp"

namespace clushible::report {
namespace {

using events::HostId;
using events::HostState;
using Result = Check::Result;

// Each commit has a copy of its own on the runners, in a folder that is named after it.
std::string without_copy(const std::string& text, const std::string& commit) {
  std::string rest;
  std::size_t done = 0;
  for (auto at = text.find("/" + commit + "-"); at != std::string::npos && !commit.empty();
       at = text.find("/" + commit + "-", done)) {
    const std::size_t start = std::max(done, text.find_last_of(" '\"\n=", at) + 1);
    rest += text.substr(done, start - done);
    done = std::min(text.size(), text.find_first_of("/ \n", at + 1));
    if (done < text.size() && text[done] == '/') ++done;
  }
  return rest + text.substr(done);
}

std::string heading_of(const state::Task& task) {
  return fmt::format("[{}{}]", task.handler ? "handler: " : "", title(task));
}

// Its line moves when the file is edited.
bool is_alike(const state::Task& one, const state::Task& other) {
  return one.name == other.name && one.play == other.play && one.handler == other.handler;
}

// Hosts that have the same to say, as reports fold them.
class Folder {
 public:
  explicit Folder(const state::RunState& state) : state_(state), findings_(state.run()) {}

  void add(HostId host, events::TaskId task, events::Detail detail = {}) {
    findings_.add({host, task, events::Outcome::changed, std::move(detail)}, state_.name(host));
  }

  std::vector<Impact::Block> blocks() const {
    std::vector<Impact::Block> blocks;
    for (const auto& [finding, hosts] : findings_.groups()) {
      const events::Detail detail = finding->folded.text();
      blocks.push_back({state_.folded(hosts), heading_of(state_.tasks()[finding->task]),
                        finding->omitted ? "(each in its own way)" : detail.message + detail.diff});
    }
    return blocks;
  }

 private:
  const state::RunState& state_;
  folding::Findings findings_;
};

class Comparison {
 public:
  Comparison(const Check& base, const Check& commit)
      : base_(base),
        commit_(commit),
        old_(base.state()),
        new_(commit.state()),
        changed_(new_),
        dropped_(old_),
        blind_(new_) {
    for (HostId id = 0; id < old_.hosts().size(); ++id) old_ids_[old_.name(id)] = id;
  }

  Impact make(const std::vector<std::string>& spared) && {
    const nodeset::NodeSet left_out(spared);
    for (HostId host = 0; host < new_.hosts().size(); ++host) {
      if (!left_out.contains(new_.name(host))) compare(host);
    }
    auto unjudged = blind_.blocks();
    for (const auto& [id, hosts] : commit_.unjudged()) {
      const state::Task& task = new_.tasks()[id];
      const bool is_new = std::ranges::none_of(
          old_.tasks(), [&](const state::Task& other) { return is_alike(task, other); });
      unjudged.push_back({new_.folded({hosts.begin(), hosts.end()}),
                          heading_of(task) + (is_new ? ", which is new" : "")});
    }
    Impact impact{
        .changes = !touched_.empty(), .breaks = !broken_.empty(), .is_incomplete = is_incomplete_};
    std::size_t failing = 0;
    for (const auto& [text, hosts] : broken_) failing += hosts.size();
    impact.summary = fmt::format("{} checked: {} would change, {} would newly fail",
                                 base::counted(checked_, "host"), touched_.size(), failing);
    if (!spared.empty()) {
      impact.summary += fmt::format("; {} more read nothing that differs", spared.size());
    }
    impact.parts = {{"Would newly fail", blocks_of(broken_)},
                    {"Would change", changed_.blocks()},
                    {"Would no longer be changed", dropped_.blocks()},
                    {"Would no longer fail", blocks_of(mended_)},
                    {"Tasks that a check cannot judge", unjudged},
                    {"Hosts that were not checked to the end", blocks_of(unchecked_)}};
    std::erase_if(impact.parts, [](const Impact::Part& part) { return part.blocks.empty(); });
    return impact;
  }

 private:
  using Groups = std::map<std::pair<std::string, std::string>, std::vector<HostId>>;

  std::vector<Impact::Block> blocks_of(const Groups& groups) const {
    std::vector<Impact::Block> blocks;
    for (const auto& [said, hosts] : groups) {
      blocks.push_back({new_.folded(hosts), said.first, said.second});
    }
    return blocks;
  }

  static std::pair<std::string, std::string> trouble_of(const state::RunState& state, HostId id) {
    const state::Host& host = state.hosts()[id];
    const auto task = state.stopped_at(host);
    const std::string text =
        host.failure ? state.findings().all()[*host.failure].folded.text().message : host.reason;
    return {
        fmt::format("{}{}", name(host.state), task ? " " + heading_of(state.tasks()[*task]) : ""),
        without_copy(text, state.run().commit)};
  }

  void compare(HostId host) {
    const auto known = old_ids_.find(new_.name(host));
    const state::Host none{.state = HostState::ok};
    const state::Host& before = known == old_ids_.end() ? none : old_.hosts()[known->second];
    const state::Host& after = new_.hosts()[host];
    const auto has_answer = [](const state::Host& it) {
      return succeeded(it.state) || it.state == HostState::failed;
    };
    const bool is_cut_off = after.state == HostState::unreachable && succeeded(before.state) &&
                            known != old_ids_.end() && new_.exit_status() != 0;
    if (!is_cut_off && (!has_answer(after) || !has_answer(before))) {
      unchecked_[has_answer(after) ? trouble_of(old_, known->second) : trouble_of(new_, host)]
          .push_back(host);
      is_incomplete_ = is_incomplete_ || new_.exit_status() != 0 || old_.exit_status() != 0;
      return;
    }
    ++checked_;
    const auto stop = new_.stopped_at(after);
    const auto old_stop = old_.stopped_at(before);
    if (stop && old_stop && is_alike(new_.tasks()[*stop], old_.tasks()[*old_stop])) {
      unchecked_[{"fails under both commits, in " + heading_of(new_.tasks()[*stop]), ""}].push_back(
          host);
    } else if (!succeeded(after.state)) {
      broken_[trouble_of(new_, host)].push_back(host);
    } else if (!succeeded(before.state)) {
      mended_[{trouble_of(old_, known->second).first, ""}].push_back(host);
    }
    auto drift = known == old_ids_.end() ? std::vector<Result>() : base_.changes(known->second);
    compare_changes(host, drift);
    if (!succeeded(after.state)) return;
    for (const Result& result : drift) dropped_.add(known->second, result.task);
  }

  // Takes from `drift` what the commit has too, under the same name or with the same diff.
  void compare_changes(HostId host, std::vector<Result>& drift) {
    std::vector<Result> results = commit_.changes(host);
    std::erase_if(results, [&](const Result& result) {
      const state::Task& task = new_.tasks()[result.task];
      const auto same = std::ranges::find_if(drift, [&](const Result& old) {
        return *old.diff == *result.diff && old.items == result.items &&
               old.digest == result.digest &&
               (!old.diff->empty() || is_alike(task, old_.tasks()[old.task]));
      });
      if (same == drift.end()) return false;
      const bool hides_content = result.diff->empty() || result.diff->starts_with("diff skipped");
      if (hides_content && (task.action == "copy" || task.action == "template")) {
        blind_.add(host, result.task, {.message = "it changes under both commits, without a diff"});
      }
      drift.erase(same);
      return true;
    });
    for (Result& result : results) {
      const auto old = std::ranges::find_if(drift, [&](const Result& other) {
        return is_alike(new_.tasks()[result.task], old_.tasks()[other.task]);
      });
      events::Detail detail{.diff = *result.diff};
      if (old != drift.end()) {
        detail.diff = interdiff(*old->diff, *result.diff);
        std::erase_if(result.items,
                      [&](auto& item) { return std::ranges::count(old->items, item); });
        drift.erase(old);
        if (detail.diff.empty() && result.items.empty()) {
          detail.message = "its arguments or hidden values differ";
        }
      }
      for (const std::string& item : result.items) detail.message += fmt::format("item={}\n", item);
      changed_.add(host, result.task, std::move(detail));
      touched_.insert(host);
    }
  }

  const Check &base_, &commit_;
  const state::RunState &old_, &new_;
  std::unordered_map<std::string_view, HostId> old_ids_;
  Folder changed_, dropped_, blind_;
  Groups broken_, mended_, unchecked_;
  std::set<HostId> touched_;
  std::size_t checked_ = 0;
  bool is_incomplete_ = false;
};

}  // namespace

void Check::add(const events::Event& event) {
  state_.apply(event);
  changes_.resize(state_.hosts().size());
  const auto* finished = std::get_if<events::TaskFinished>(&event.what);
  if (finished == nullptr) return;
  const auto& [host, task, outcome, detail] = *finished;
  if (outcome == events::Outcome::skipped && !detail.message.empty()) unjudged_[task].insert(host);
  if (outcome != events::Outcome::changed) return;
  const std::string& commit = state_.run().commit;
  Result& result = changes_.at(host).emplace_back(
      Result{task, &*diffs_.insert(without_copy(detail.diff, commit)).first});
  result.digest = detail.result;
  for (const events::Item& item : detail.items) {
    if (item.outcome == outcome) result.items.push_back(without_copy(item.label, commit));
  }
}

Impact impact_of(const Check& base, const Check& commit, const std::vector<std::string>& spared) {
  return Comparison(base, commit).make(spared);
}

}  // namespace clushible::report
