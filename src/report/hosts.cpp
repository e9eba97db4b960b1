#include "clushible/report/hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "clushible/base/text.hpp"
#include "clushible/fleet/queries.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/report/table.hpp"
#include "json_values.hpp"

namespace clushible::report {
namespace {

constexpr std::size_t shown_digits = 8;
constexpr std::size_t day_letters = 10;
constexpr std::size_t minute_letters = 16;

std::string host_list(const std::vector<std::string>& hosts) {
  return base::one_line(nodeset::fold(hosts));
}

std::string version_text(const fleet::RecordedRun& run) {
  std::string text = run.version.project.substr(0, shown_digits);
  if (run.commit.empty()) return base::one_line(text);
  const std::string commit =
      "commit " + run.commit.substr(0, shown_digits) + (run.edited ? " with edits" : "");
  return base::one_line(text.empty() ? commit : fmt::format("{} ({})", text, commit));
}

// Hosts share a row if they have the same state, and succeeded on one day from one version.
std::string state_table(const HostListing& listing, base::Paint paint) {
  struct Alike {
    std::vector<std::string> hosts;
    fleet::HostRun oldest;
  };
  std::map<fleet::RunKey, std::pair<std::string, std::string>> days_and_versions;
  std::map<std::tuple<events::HostState, std::string, std::string>, Alike> groups;
  for (const std::string& host : listing.hosts) {
    const fleet::HostRecord& record = listing.records->record_of(host);
    const fleet::HostRun& success = record.converged;
    const auto [known, is_new] = days_and_versions.try_emplace(success.run);
    auto& [day, version] = known->second;
    if (is_new && success) {
      day = local_time(success.unix_ms).substr(0, day_letters);
      version = version_text(listing.records->run_of(success));
    }
    Alike& alike = groups[{fleet::last_run(record).state, day, version}];
    if (alike.hosts.empty() || success < alike.oldest) alike.oldest = success;
    alike.hosts.push_back(host);
  }
  std::vector<Row> rows{{"STATE", "COUNT", "LAST SUCCESS", "VERSION", "BOOT", "HOSTS"}};
  for (const auto& [key, alike] : groups) {
    const auto& [state, day, version] = key;
    rows.push_back(
        {paint(tone(state), name(state)), std::to_string(alike.hosts.size()),
         alike.oldest ? local_time(alike.oldest.unix_ms).substr(0, minute_letters) : "never",
         version,
         alike.hosts.size() == 1 ? base::one_line(alike.oldest.boot.substr(0, shown_digits)) : "",
         host_list(alike.hosts)});
  }
  return table(rows);
}

std::string remarks_text(const HostListing& listing, base::Paint paint) {
  std::map<std::string, std::vector<std::string>> hosts_by_remark;
  for (const std::string& host : listing.hosts) {
    const fleet::HostRecord& record = listing.records->record_of(host);
    const auto remark = [&](const std::string& text) { hosts_by_remark[text].push_back(host); };
    for (const auto& task : fleet::drifted_tasks(record)) remark("drifted [" + task + "]");
    for (const auto& handler : fleet::owed_handlers(record)) remark("owes [" + handler + "]");
    if (fleet::has_rebooted(record)) remark("rebooted since the last success");
    if (listing.behind.contains(host)) remark("the project has changed since the last success");
    if (listing.outdated_readers.contains(host)) {
      remark(std::string(describe(fleet::Staleness::read)));
    }
  }
  std::string lines;
  for (const auto& [remark, hosts] : hosts_by_remark) {
    lines += fmt::format("{}: {}\n", paint(base::Tone::strong, host_list(hosts)),
                         base::one_line(remark));
  }
  return lines;
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json hold_json(const events::Hold& hold) {
  return {{"by", hold.by},
          {"reason", hold.reason},
          {"since", utc_time(hold.since_ms)},
          {"until", hold.until_ms == 0 ? Json() : Json(utc_time(hold.until_ms))}};
}

Json host_json(const fleet::PlaybookRecords& records, const fleet::HostRecord& record,
               bool is_behind) {
  const auto time_of = [](const fleet::HostRun& host_run) {
    return host_run ? Json(utc_time(host_run.unix_ms)) : Json();
  };
  const fleet::HostRun& last = fleet::last_run(record);
  const fleet::RecordedRun& converging = records.run_of(record.converged);
  const auto drift = fleet::drifted_tasks(record);
  Json host;
  host["state"] = name(last.state);
  host["time"] = time_of(last);
  host["run"] = text_or_null(records.run_of(last).id);
  host["last_success"] = time_of(record.converged);
  host["last_success_run"] = text_or_null(converging.id);
  host["version"] = text_or_null(converging.version.project);
  host["commit"] = text_or_null(converging.commit);
  host["edited"] = converging.edited;
  host["project_changed"] = is_behind;
  host["boot"] = text_or_null(record.converged.boot);
  host["rebooted"] = fleet::has_rebooted(record);
  host["failures"] = record.failures.size();
  host["last_check"] = time_of(record.checked);
  host["drifted"] = !drift.empty();
  host["drifted_tasks"] = drift;
  host["owed_handlers"] = fleet::owed_handlers(record);
  return host;
}

}  // namespace

std::string hosts_text(const std::vector<HostListing>& listings,
                       const std::vector<events::Hold>& holds, base::Paint paint) {
  std::string text;
  for (const HostListing& listing : listings) {
    text += fmt::format("{}{}\n{}{}", text.empty() ? "" : "\n",
                        paint(base::Tone::strong, base::one_line(listing.playbook.path)),
                        state_table(listing, paint), remarks_text(listing, paint));
    if (!listing.bad_commit.empty()) text += base::one_line(listing.bad_commit) + '\n';
  }
  for (const events::Hold& hold : holds) {
    text += fmt::format("{}: {}\n", paint(base::Tone::strong, host_list(hold.hosts)),
                        base::one_line(describe(hold)));
  }
  return text;
}

// Written host by host: an ordered object takes quadratic time to fill.
std::string hosts_json(const std::vector<HostListing>& listings,
                       const std::vector<events::Hold>& holds) {
  std::vector<std::string> playbooks;
  for (const HostListing& listing : listings) {
    std::vector<std::string> lines;
    for (const std::string& host : nodeset::NodeSet(listing.hosts).names()) {
      Json entry = host_json(*listing.records, listing.records->record_of(host),
                             listing.behind.contains(host));
      const events::Hold* hold = hold_of(holds, host);
      entry["hold"] = hold == nullptr ? Json() : hold_json(*hold);
      lines.push_back(fmt::format("    {}: {}", dumped(host), dumped(entry)));
    }
    playbooks.push_back(fmt::format(
        "\n  {{\"playbook\": {}, \"cluster\": {}, \"bad_commit\": {}, \"hosts\": {{\n{}\n  }}}}",
        dumped(listing.playbook.path), dumped(listing.playbook.cluster),
        dumped(text_or_null(listing.bad_commit)), fmt::join(lines, ",\n")));
  }
  Json all_holds = Json::array();
  for (const events::Hold& hold : holds) {
    all_holds.emplace_back(hold_json(hold))["hosts"] = nodeset::fold(hold.hosts);
  }
  return fmt::format("{{\"format\": 1, \"holds\": {}, \"playbooks\": [{}\n]}}\n", dumped(all_holds),
                     fmt::join(playbooks, ","));
}

}  // namespace clushible::report
