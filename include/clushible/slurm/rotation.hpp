// Which nodes --drain takes out of service, works on and puts back, and when: no I/O.
//
// It goes by what Slurm shows, so an update that was lost is made again. A node's reason says
// whether we drained it, so a later run can finish what a killed one began.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "clushible/slurm/nodes.hpp"

namespace clushible::slurm {

struct Reasons {
  Reasons(const std::string& playbook, const std::string& run);
  // Whether any run of this playbook has given it.
  bool is_ours(const std::string& reason) const;

  // Whether a run has added to the reason of a node that was down.
  static bool is_borrowed(const std::string& reason);

  std::string running, failed;

 private:
  std::string any_failure_;
};

enum class Ending : std::uint8_t { succeeded, failed, unreached, untouched };

struct Turn {
  std::vector<Update> updates;        // if there are any, the rest is empty: look again after them
  std::vector<std::string> ready;     // drained and idle
  std::vector<std::string> awaited;   // drained, and still busy
  std::vector<std::string> blocking;  // if nothing else can happen: those that use up the limit
};

class Rotation {
 public:
  // Of the `whole`, at most `limit` are out of service by our doing, in this run or any other.
  Rotation(Reasons reasons, std::size_t limit, std::vector<std::string> whole)
      : reasons_(std::move(reasons)), limit_(limit), whole_(std::move(whole)) {}

  // The node gets its last update in the next turns.
  void end(const std::string& node, Ending ending) { ended_[node] = ending; }
  // Those whose last update Slurm does not show yet.
  std::vector<std::string> unsettled() const;

  Turn decide(const Nodes& nodes, const std::vector<std::string>& waiting);

 private:
  bool is_ours(const std::string& name, const Node& node) const;
  void settle(const Nodes& nodes, std::vector<Update>& updates);

  Reasons reasons_;
  std::size_t limit_;
  std::vector<std::string> whole_;
  std::map<std::string, Ending> ended_;
  std::set<std::string> taken_;     // from service, by this run
  std::set<std::string> borrowed_;  // they were down, and this run has drained them too
  std::map<std::string, std::string> returned_;  // the reasons that such nodes have got back
};

}  // namespace clushible::slurm
