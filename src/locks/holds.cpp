#include "clushible/locks/holds.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/file.hpp"
#include "lock_directory.hpp"

namespace clushible::locks {
namespace {

constexpr const char* holds_name = "holds";

struct HoldLine {
  int format = 1;
  std::string cluster;
  std::vector<std::string> hosts;
  std::string by, reason;
  std::int64_t since_ms = 0, until_ms = 0;  // a release is a hold that ends at once
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HoldLine, format, cluster, hosts, by, reason, since_ms, until_ms)

std::vector<HoldLine> read_hold_lines(const std::filesystem::path& path) {
  std::vector<HoldLine> lines;
  if (std::error_code ignored; !exists(path, ignored)) return lines;
  const std::string text = sys::read_file(path);
  for (const std::string_view line : base::split(text, '\n')) {
    const auto value = nlohmann::json::parse(line, nullptr, false);
    if (value.is_discarded()) continue;  // its writer has not finished, and so has held nothing
    try {
      if (lines.emplace_back(value.get<HoldLine>()).format == 1) continue;
    } catch (const nlohmann::json::exception&) {
      lines.clear();
    }
    throw base::Error("'{}' has holds that this version cannot read; use a newer clushible",
                      path.string());
  }
  return lines;
}

}  // namespace

std::vector<events::Hold> Holds::in_force(std::int64_t now_ms) const {
  const auto lines = read_hold_lines(state_dir_ / "locks" / holds_name);
  std::map<std::string, std::map<std::string, std::size_t>> latest;  // by host and cluster
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const HoldLine& line = lines[index];
    if (!line.cluster.empty() && !cluster_.empty() && line.cluster != cluster_) continue;
    for (const std::string& host : line.hosts) {
      if (line.cluster.empty()) latest[host].clear();
      latest[host].erase("");
      latest[host][line.cluster] = index;
    }
  }
  std::map<std::size_t, events::Hold> by_line;
  for (const auto& [host, clusters] : latest) {
    for (const auto& [cluster, index] : clusters) {
      const HoldLine& line = lines[index];
      if (line.until_ms != 0 && line.until_ms <= std::max(now_ms, line.since_ms)) continue;
      const events::Hold hold{{}, line.by, line.reason, line.since_ms, line.until_ms};
      by_line.try_emplace(index, hold).first->second.hosts.push_back(host);
    }
  }
  std::vector<events::Hold> holds;
  holds.reserve(by_line.size());
  for (auto& [index, hold] : by_line) holds.push_back(std::move(hold));
  return holds;
}

void Holds::add(const events::Hold& hold) const {
  const nlohmann::json line =
      HoldLine{1, cluster_, hold.hosts, hold.by, hold.reason, hold.since_ms, hold.until_ms};
  const auto text = line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  // The first newline ends what a crash may have left.
  LockDirectory(state_dir_).append(holds_name, fmt::format("\n{}\n", text));
}

void Holds::release(const std::vector<std::string>& hosts, std::int64_t now_ms) const {
  add({.hosts = hosts, .since_ms = now_ms, .until_ms = now_ms});
}

}  // namespace clushible::locks
