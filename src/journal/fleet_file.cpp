#include "clushible/journal/fleet_file.hpp"

#include <charconv>

#include "clushible/base/error.hpp"
#include "wire.hpp"

// As with events, a field may be added at the end; any other change needs a new format.
namespace clushible::fleet {

void fields(events::Is<RecordedRun> auto& it, auto&& visit) {
  visit("id", it.id);
  visit("ended_ms", it.ended_ms);
  visit("project", it.version.project);
  visit("options", it.version.options);
  visit("commit", it.commit);
  visit("whole", it.whole);
  visit("common", it.common);
  visit("order_ms", it.order_ms);
  visit("edited", it.edited);
  visit("unattended", it.unattended);
}

void fields(events::Is<HostRun> auto& it, auto&& visit) {
  visit("unix_ms", it.unix_ms);
  visit("run", it.run);
  visit("read_ms", it.read_ms);
  visit("state", it.state);
  visit("boot", it.boot);
  visit("own", it.own);
  visit("skew_ms", it.skew_ms);
  visit("version", it.version);
  visit("has_rebooted", it.has_rebooted);
  visit("was_rescued", it.was_rescued);
}

void fields(events::Is<Shared> auto& it, auto&& visit) {
  visit("order_ms", it.order_ms);
  visit("digest", it.digest);
}

void fields(events::Is<Pending> auto& it, auto&& visit) {
  visit("key", it.key);
  visit("order_ms", it.order_ms);
  visit("names", it.names);
  visit("play", it.play);
}

void fields(events::Is<HostRecord> auto& it, auto&& visit) {
  visit("applied", it.applied);
  visit("checked", it.checked);
  visit("converged", it.converged);
  visit("failures", it.failures);
  visit("drift", it.drift);
  visit("handlers", it.handlers);
  visit("altered", it.altered);
  visit("shared", it.shared);
  visit("shared_since_ms", it.shared_since_ms);
}

void fields(events::Is<FirstRead> auto& it, auto&& visit) {
  visit("order_ms", it.order_ms);
  visit("digest", it.digest);
}

void fields(events::Is<FailedTrial> auto& it, auto&& visit) {
  visit("order_ms", it.order_ms);
  visit("run", it.run);
  visit("ref", it.ref);
  visit("canaries", it.canaries);
  visit("version", it.version);
  visit("common", it.common);
  visit("own", it.own);
}

void fields(events::Is<Trials> auto& it, auto&& visit) {
  visit("failed", it.failed);
  visit("retried_ms", it.retried_ms);
}

void fields(events::Is<PlaybookKey> auto& it, auto&& visit) {
  visit("cluster", it.cluster);
  visit("path", it.path);
}

void fields(events::Is<PlaybookRecords> auto& it, auto&& visit) {
  visit("runs", it.runs);
  visit("hosts", it.hosts);
  visit("files", it.files);
  visit("commits", it.commits);
}

}  // namespace clushible::fleet

namespace clushible::journal {
namespace {

constexpr std::string_view fleet_header = "clushible fleet 1\n";

void refuse_newer_fleet_format(std::string_view bytes, std::string_view name) {
  const auto prefix = fleet_header.substr(0, fleet_header.rfind(' ') + 1);
  if (!bytes.starts_with(prefix)) return;
  unsigned format = 0;
  std::from_chars(bytes.data() + prefix.size(), bytes.data() + bytes.size(), format);
  if (format > 1) {
    throw base::Error("'{}' has fleet format {}, and this version reads 1; use a newer clushible",
                      name, format);
  }
}

}  // namespace

std::string encode(const FleetFile& file) {
  std::string bytes(fleet_header);
  // Growing by doubling would hold the file in memory up to three times, at the controller's peak.
  constexpr std::size_t bytes_per_host = 256;
  std::size_t hosts = 0;
  for (const auto& [key, records] : file.state.playbooks()) hosts += records.hosts.size();
  bytes.reserve(hosts * bytes_per_host);
  wire::Output output(bytes);
  const auto start = output.begin_record();
  output.put(file.journals);
  output.put(file.state.playbooks());
  output.end_record(start);
  return bytes;
}

bool decode(std::string_view bytes, std::string_view name, FleetFile& into) {
  refuse_newer_fleet_format(bytes, name);
  std::string_view payload;
  if (!bytes.starts_with(fleet_header) ||
      wire::Input(bytes.substr(fleet_header.size())).record(payload) !=
          wire::Input::Record::whole) {
    return false;
  }
  wire::Input input(payload);
  decltype(FleetFile::journals) journals;
  std::map<fleet::PlaybookKey, fleet::PlaybookRecords> playbooks;
  if (!input.get(journals) || !input.get(playbooks)) return false;
  for (const auto& [id, size] : journals) into.journals[id] = std::max(into.journals[id], size);
  for (auto& [key, records] : playbooks) into.state.add(key, std::move(records));
  return true;
}

}  // namespace clushible::journal
