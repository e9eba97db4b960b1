#include "clushible/slurm/nodes.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::slurm {
namespace {

constexpr base::Millis longest_command = std::chrono::minutes(1);
constexpr std::size_t nodes_per_update = 1000;  // so that the list fits into one argument

// An admin's SQUEUE_USERS or SINFO_PARTITION would hide jobs and nodes.
std::string slurm_says(const std::vector<std::string>& words) {
  std::vector<std::string> argv{"/usr/bin/env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = base::split(*entry, '=').front();
    if (name.starts_with("SQUEUE_") || name.starts_with("SINFO_") ||
        name.starts_with("SCONTROL_")) {
      argv.push_back(fmt::format("-u{}", name));
    }
  }
  argv.insert(argv.end(), words.begin(), words.end());
  sys::Completed done = sys::run({argv}, longest_command);
  if (done.status != 0) {
    throw base::Error("{}: {}", words.front(),
                      done.timed_out ? "no answer" : base::trim(done.errors + done.output));
  }
  return std::move(done.output);
}

}  // namespace

Nodes parse_nodes(std::string_view states, std::string_view jobs) {
  Nodes nodes;
  for (const std::string_view line : base::split(states, '\n')) {
    const auto fields = base::split(line, '|');
    if (fields.size() < 3) continue;
    const std::string state = base::lower_case(base::trim(fields[1]));
    const auto has = [flags = base::split(state, '+')](std::string_view flag) {
      return std::ranges::any_of(flags, [&](auto word) { return word.starts_with(flag); });
    };
    if (state.empty()) throw base::Error("sinfo gives no StateComplete; --drain needs Slurm 21.08");
    const auto reason = base::trim(line.substr(fields[0].size() + fields[1].size() + 2));
    nodes[std::string(base::trim(fields[0]))] = {has("drain") || has("fail"), has("down"),
                                                 has("alloc") || has("mix") || has("compl"),
                                                 std::string(reason == "none" ? "" : reason)};
  }
  for (const std::string_view list : base::split(jobs, '\n')) {
    if (base::trim(list).empty()) continue;
    for (const std::string& name : nodeset::parse(base::trim(list)).members()) {
      if (const auto node = nodes.find(name); node != nodes.end()) node->second.is_busy = true;
    }
  }
  return nodes;
}

// The jobs come second: once a node is seen to be drained, no job can join them.
Nodes read_nodes() {
  const std::string states = slurm_says(
      {"sinfo", "--all", "--Node", "--noheader", "--Format=NodeList:0|,StateComplete:0|,Reason:0"});
  return parse_nodes(
      states, slurm_says({"squeue", "--all", "--noheader", "--format=%N",
                          "--states=CONFIGURING,RUNNING,SUSPENDED,STOPPED,COMPLETING,RESIZING"}));
}

void update_nodes(const std::vector<Update>& updates) {
  constexpr std::array names{"DRAIN", "RESUME", "UNDRAIN"};
  std::map<std::pair<Update::State, std::string>, std::vector<std::string>> alike;
  for (const Update& update : updates) alike[{update.state, update.reason}].push_back(update.node);
  for (const auto& [change, nodes] : alike) {
    for (std::size_t first = 0; first < nodes.size(); first += nodes_per_update) {
      const auto some = std::span(nodes).subspan(first);
      std::vector<std::string> words{
          "scontrol", "update",
          fmt::format("NodeName={}",
                      fmt::join(some.first(std::min(some.size(), nodes_per_update)), ",")),
          fmt::format("State={}", names.at(static_cast<std::size_t>(change.first)))};
      if (change.first == Update::State::drain) words.push_back("Reason=" + change.second);
      slurm_says(words);
    }
  }
}

}  // namespace clushible::slurm
