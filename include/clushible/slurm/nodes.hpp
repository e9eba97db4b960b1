// The nodes as Slurm has them, and the changes that --drain makes. It needs Slurm 21.08.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace clushible::slurm {

struct Node {
  bool is_drained = false;  // or draining: no job starts there, whatever else happens to it
  bool is_down = false;     // no job starts there, until Slurm takes it back
  bool is_busy = false;     // it has a job, if only a suspended or a completing one
  std::string reason;
};
using Nodes = std::map<std::string, Node>;

struct Update {
  enum class State : std::uint8_t { drain, resume, undrain };
  std::string node;
  State state = State::drain;
  std::string reason;  // of a drain
  bool operator==(const Update&) const = default;
};

// From what sinfo and squeue print for `read_nodes`.
Nodes parse_nodes(std::string_view states, std::string_view jobs);

// Both wait for Slurm's commands, and throw `base::Error` with what those have said.
Nodes read_nodes();
void update_nodes(const std::vector<Update>& updates);

}  // namespace clushible::slurm
