#include "clushible/slurm/rotation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace clushible::slurm {
namespace {

constexpr std::string_view our_mark = "clushible: ";
constexpr std::string_view borrowed_mark = " (drained by clushible)";
using State = Update::State;

// As a reboot by the playbook may leave it.
bool is_slurms_own(const std::string& reason) {
  return reason.starts_with("Not responding") || reason.starts_with("Node unexpectedly rebooted") ||
         reason.starts_with("Reboot ");
}

}  // namespace

Reasons::Reasons(const std::string& playbook, const std::string& run) {
  const std::string name = std::filesystem::path(playbook).filename();
  running = fmt::format("{}running {}", our_mark, name);
  any_failure_ = fmt::format("{}{} failed in run ", our_mark, name);
  failed = any_failure_ + run;
}

bool Reasons::is_ours(const std::string& reason) const {
  return reason.starts_with(running) || reason.starts_with(any_failure_);
}

bool Reasons::is_borrowed(const std::string& reason) {
  return reason.ends_with(borrowed_mark);
}

bool Rotation::is_ours(const std::string& name, const Node& node) const {
  return (node.is_drained || node.is_down) &&
         (reasons_.is_ours(node.reason) || (taken_.contains(name) && is_slurms_own(node.reason)));
}

std::vector<std::string> Rotation::unsettled() const {
  std::vector<std::string> names;
  names.reserve(ended_.size());
  for (const auto& [name, ending] : ended_) names.push_back(name);
  return names;
}

void Rotation::settle(const Nodes& nodes, std::vector<Update>& updates) {
  std::erase_if(ended_, [&](const auto& entry) {
    const auto& [name, ending] = entry;
    if (!nodes.contains(name)) return true;
    const Node& node = nodes.at(name);
    const std::size_t before = updates.size();
    if (node.is_drained && Reasons::is_borrowed(node.reason)) {
      if (ending == Ending::succeeded || (ending != Ending::failed && borrowed_.contains(name))) {
        const auto theirs = node.reason.substr(0, node.reason.size() - borrowed_mark.size());
        updates.push_back({name, State::drain, returned_[name] = theirs});
      }
    } else if (returned_.contains(name)) {
      if (node.is_drained && node.reason == returned_[name])
        updates.push_back({name, State::undrain});
    } else if (ending == Ending::failed || ending == Ending::unreached) {
      const bool is_in_service = !node.is_drained && !node.is_down;
      const bool is_blamed = node.is_drained && node.reason == reasons_.failed;
      if (is_in_service || (is_ours(name, node) && !is_blamed)) {
        updates.push_back({name, State::drain, reasons_.failed});
      }
    } else if (is_ours(name, node)) {
      // One that an earlier run has left drained may be half done.
      if (ending == Ending::succeeded || taken_.contains(name)) {
        updates.push_back({name, State::resume});
      }
    }
    return updates.size() == before;
  });
}

Turn Rotation::decide(const Nodes& nodes, const std::vector<std::string>& waiting) {
  Turn turn;
  settle(nodes, turn.updates);
  if (!turn.updates.empty()) return turn;
  std::vector<std::string> out, in_service;
  std::ranges::copy_if(whole_, std::back_inserter(out), [&](const std::string& name) {
    return nodes.contains(name) && nodes.at(name).reason.starts_with(our_mark);
  });
  for (const std::string& name : waiting) {
    if (!nodes.contains(name)) continue;
    const Node& node = nodes.at(name);
    if (node.is_drained) {
      (node.is_busy ? turn.awaited : turn.ready).push_back(name);
    } else if (node.is_down) {
      borrowed_.insert(name);
      turn.updates.push_back(
          {name, State::drain,
           fmt::format("{}{}", node.reason.empty() ? "down" : node.reason, borrowed_mark)});
    } else {
      in_service.push_back(name);
    }
  }
  std::ranges::stable_partition(in_service, [&](auto& name) { return !nodes.at(name).is_busy; });
  in_service.resize(std::min(in_service.size(), limit_ - std::min(limit_, out.size())));
  for (const std::string& name : in_service) {
    taken_.insert(name);
    turn.updates.push_back({name, State::drain, reasons_.running});
  }
  if (!turn.updates.empty()) return {.updates = turn.updates};
  if (turn.ready.empty() && turn.awaited.empty()) turn.blocking = out;
  return turn;
}

}  // namespace clushible::slurm
