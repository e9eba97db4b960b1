// One pass of the playbook over some hosts. A host is assigned to an attempt, and granted when the
// attempt claims it; until then it can move to another.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clushible/schedule/meeting.hpp"
#include "ledger.hpp"

namespace clushible::schedule {

struct Attempt {
  RunnerId runner = 0;
  std::uint32_t forks = 0;
  base::Millis started{0};
  std::vector<HostId> hosts;  // all that were ever assigned to it
  std::deque<HostId> due;     // assigned, and part of the current round
  std::optional<messages::Claim> claim;
  messages::Reached reached;
  std::uint32_t granted = 0, finished = 0, stolen = 0;
  bool begun = false, got_last = false, recapped = false;
  std::string fault;
};

class Pass {
 public:
  Pass(Ledger& ledger, std::uint32_t number, const std::vector<HostId>& hosts);

  void report(events::AttemptId id, messages::Report report);
  void lose(RunnerId runner, const std::string& reason, base::Millis safe_at);
  void cancel(events::HostState state, const std::string& reason);
  void advance();

  bool over() const { return attempts_.empty() && queue_.empty(); }
  const std::map<events::AttemptId, Attempt>& attempts() const { return attempts_; }
  bool touched_hosts() const { return touched_; }
  // Hosts that never started because no attempt was left for them.
  std::vector<HostId> leftover() const { return ledger_.without_bystanders(leftover_); }
  // Gives the bystanders back the entries that they had.
  void finish();

 private:
  // pass.cpp: how attempts start.
  void add_bystanders();
  void describe_home();
  void start(RunnerId runner, std::uint32_t forks, std::vector<HostId> hosts);
  void start_queued();
  void abandon_queue();
  void use_idle_runners();
  void raise_mark();
  void send(events::AttemptId id, messages::Order order);

  // endings.cpp: how they end.
  void recap(Attempt& attempt, const messages::Recap& recap);
  void close(events::AttemptId id, base::Millis safe_at);
  void reassign(const std::vector<HostId>& orphans);
  void carry_out_stop();

  // claims.cpp: who gets which host.
  void claim(Attempt& attempt, messages::Claim claim);
  void begin_round(std::uint32_t round, std::vector<HostId> hosts);
  void serve_claims();
  void serve(events::AttemptId id, Attempt& attempt, bool is_round_claimed);
  Attempt* victim_for(RunnerId thief, bool& may_come);
  std::vector<HostId> take_from(Attempt& victim, RunnerId thief, std::size_t count);
  void adopt(events::AttemptId id, const std::vector<HostId>& hosts);
  void order_by_duration(std::deque<HostId>& hosts) const;

  Ledger& ledger_;
  const Decision& decision_;
  const std::uint32_t number_;
  std::vector<HostId> hosts_;  // with the bystanders
  std::map<HostId, HostEntry> bystanders_;
  messages::Start common_;  // what the Start of each attempt has
  bool is_fixed_ = false, touched_ = false, halted_ = false, aborted_ = false;
  std::deque<Batch> queue_;
  std::map<events::AttemptId, Attempt> attempts_;
  std::vector<HostId> leftover_;
  Meeting meeting_;
  messages::Key mark_;
  std::optional<std::uint32_t> round_;
  std::vector<HostId> round_hosts_;  // sorted
};

}  // namespace clushible::schedule
