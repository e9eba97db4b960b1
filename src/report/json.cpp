// The JSON report, whose schema is docs/report.schema.json.
#include "json.hpp"

#include "clushible/base/style.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/report/text.hpp"
#include "clushible/report/whole_results.hpp"
#include "json_values.hpp"

namespace clushible::report {
namespace {

using events::HostId;

constexpr std::size_t page_budget = std::size_t{8} << 20;

Json parsed_stats(const std::string& text) {
  auto stats = parsed_or_text(text);
  return stats.is_object() ? stats : Json::object();
}

class JsonWriter {
 public:
  JsonWriter(const state::RunState& state, const Context& context, bool for_page)
      : state_(state), context_(context), for_page_(for_page) {}

  Json document() const {
    const auto& run = state_.run();
    return {{"format", 1},
            {"run", run.id},
            {"exit", state_.exit_status()},
            {"ended", state_.ended()},
            {"started", utc_time(run.unix_ms)},
            {"seconds", seconds(state_.elapsed())},
            {"user", run.user},
            {"unattended", run.unattended},
            {"controller", run.controller},
            {"cluster", run.cluster},
            {"command", run.summary},
            {"playbook", run.playbook},
            {"commit", run.commit},
            {"edited", run.edited},
            {"split", run.split},
            {"check", run.check},
            {"states", states()},
            {"hosts", hosts()},
            {"results", results()},
            {"unfinished", unfinished()},
            {"owed_handlers", by_task(state_.owed_handlers())},
            {"cut_off_tasks", by_task(state_.unanswered_tasks())},
            {"stopped_part_way", state_.folded(state_.stopped_part_way())},
            {"changed_in_earlier_attempts", changed_in_earlier_attempts()},
            {"notices", notices()},
            {"stats", stats()},
            {"tasks", tasks()},
            {"runners", runners()},
            {"attempts", attempts()}};
  }

  Json whole(const std::vector<WholeResult>& results) const {
    auto list = Json::array();
    for (const auto& result : results) {
      list.push_back(with_hosts(result.hosts, state_.folded(result.hosts),
                                {{"task", result.task},
                                 {"shown_name", result.name},
                                 {"outcome", name(result.outcome)},
                                 {"sample", state_.name(result.sample)},
                                 {"text", outline(result.json)}}));
    }
    return list;
  }

 private:
  std::string kept(const std::string& text) const {
    return for_page_ ? base::abridged(text, std::size_t{64} << 10) : text;
  }

  Json with_hosts(const std::vector<HostId>& ids, const std::string& folded,
                  const Json& rest) const {
    Json object{{"hosts", folded}, {"count", ids.size()}};
    object.update(rest);
    if (!for_page_) return object;
    auto& ranges = object["ranges"] = Json::array();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (i == 0 || ids[i] != ids[i - 1] + 1) ranges.push_back({ids[i], ids[i]});
      ranges.back()[1] = ids[i];
    }
    return object;
  }

  Json states() const {
    auto object = Json::object();
    for (const auto state : events::all_states) {
      const auto ids = state_.hosts_in(state);
      if (!ids.empty()) object[std::string(name(state))] = state_.folded(ids);
    }
    return object;
  }

  Json host(HostId id) const {
    const auto& it = state_.hosts()[id];
    Json object{{"state", name(it.state)}, {"runner", nullptr}};
    if (it.attempt) object["runner"] = state_.runner_of(it);
    object.update(as_json(it.counters));
    object["attempts"] = it.attempts;
    object["seconds"] = seconds(it.duration());
    if (const auto task = state_.stopped_at(it)) {
      const auto& stopper = state_.tasks()[*task];
      object["task"] = for_page_ ? stopper.label() : stopper.name;
    }
    // The whole text is in "results", once.
    if (!succeeded(it.state)) object["message"] = base::abridged(cause(state_, id), 500);
    return object;
  }

  Json hosts() const {
    // A browser would reorder the keys of an object that look like numbers.
    auto all = for_page_ ? Json::array() : Json::object();
    for (HostId id = 0; id < state_.hosts().size(); ++id) {
      if (for_page_) {
        all.emplace_back(host(id))["name"] = state_.name(id);
      } else {
        // Indexing would search all the keys for each host.
        all.get_ref<Json::object_t&>().emplace_back(state_.name(id), host(id));
      }
    }
    return all;
  }

  Json results() const {
    auto list = Json::array();
    for (const auto& entry : entries(state_)) {
      const auto& finding = *entry.finding;
      const auto detail = finding.folded.text();
      const auto& task = state_.tasks()[finding.task];
      list.push_back(with_hosts(
          entry.hosts, entry.folded,
          {{"kind", name(entry.section)},
           {"task", finding.task},
           {"name", task.name},
           {"shown_name", entry.name.empty()
                              ? task.name
                              : shown_title(state_, finding.task, entry.name, entry.hosts)},
           {"outcome", name(finding.outcome)},
           {"message", kept(detail.message)},
           {"diff", kept(detail.diff)},
           {"items", as_json(detail.items)},
           {"omitted", finding.omitted}}));
      if (for_page_) list.back()["unlike"] = entry.unlike;
    }
    return list;
  }

  Json unfinished() const {
    auto list = Json::array();
    for (const auto& [state, task, reason, ids] : unfinished_hosts(state_, context_.live)) {
      list.push_back(with_hosts(
          ids, state_.folded(ids),
          {{"state", name(state)}, {"task", task ? Json(*task) : Json()}, {"reason", reason}}));
    }
    return list;
  }

  std::string changed_in_earlier_attempts() const {
    std::vector<HostId> ids;
    for (HostId id = 0; id < state_.hosts().size(); ++id) {
      if (state_.hosts()[id].earlier_changes > 0) ids.push_back(id);
    }
    return state_.folded(ids);
  }

  Json by_task(const std::vector<std::pair<events::TaskId, std::vector<HostId>>>& tasks) const {
    auto list = Json::array();
    for (const auto& [task, ids] : tasks) {
      list.push_back(with_hosts(ids, state_.folded(ids),
                                {{"task", task}, {"name", state_.tasks()[task].name}}));
    }
    return list;
  }

  Json notices() const {
    auto list = Json::array();
    for (const auto& notice : state_.notices()) list.push_back(as_json(notice));
    return list;
  }

  Json stats() const {
    auto merged = Json::object();
    for (const auto& text : state_.stats()) merged.update(parsed_stats(text), true);
    return merged;
  }

  Json tasks() const {
    auto list = Json::array();
    for (const auto& task : state_.tasks()) {
      auto outcomes = Json::object();
      for (const auto outcome : events::all_outcomes) {
        const auto count = task.outcomes[index(outcome)];
        if (count > 0) outcomes[std::string(name(outcome))] = count;
      }
      list.push_back({{"name", task.name},
                      {"shown_name", task.label()},
                      {"path", task.path},
                      {"action", task.action},
                      {"play", task.play},
                      {"handler", task.handler},
                      {"outcomes", outcomes},
                      {"mean_seconds", seconds(task.mean())},
                      {"longest_seconds", seconds(task.longest)},
                      {"slowest_host", task.timed > 0 ? Json(state_.name(task.slowest)) : Json()}});
    }
    return list;
  }

  Json runners() const {
    auto list = Json::array();
    for (const auto& runner : state_.runners()) {
      list.push_back({{"name", runner.runner},
                      {"ansible", runner.ansible},
                      {"cores", runner.cores},
                      {"forks", runner.forks},
                      {"lost", runner.lost},
                      {"reason", runner.reason}});
    }
    return list;
  }

  Json attempts() const {
    auto list = Json::array();
    for (const auto& attempt : state_.attempts()) {
      list.push_back(with_hosts(attempt.hosts, state_.folded(attempt.hosts),
                                {{"runner", attempt.runner},
                                 {"began", seconds(attempt.began)},
                                 {"ended", attempt.ended ? Json(seconds(*attempt.ended)) : Json()},
                                 {"fault", attempt.fault}}));
    }
    return list;
  }

  const state::RunState& state_;
  const Context& context_;
  bool for_page_;
};

}  // namespace

std::string json(const state::RunState& state, const Context& context) {
  return dumped(JsonWriter(state, context, false).document(), 1) + '\n';
}

std::string page_data(const state::RunState& state, const Context& context) {
  const JsonWriter writer(state, context, true);
  auto data = writer.document();
  const auto whole = whole_results(state, context, page_budget);
  data["whole"] = writer.whole(whole.kept);
  data["whole_left_out"] = whole.left_out;
  data["live"] = context.live;
  const bool to_retry =
      context.recorded && context.whole_run && !context.live && !state.unfinished().empty();
  data["next"] = to_retry ? command_for("retry", state, context) : "";
  return dumped(data);
}

}  // namespace clushible::report
