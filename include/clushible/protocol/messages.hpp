// What the controller and a runner say to each other. A line is a channel, a space and a JSON
// array. The channel is `-` for the launcher, `z` for the zygote, `c` for the callbacks, or the
// number of an attempt. A `Letter` and a piece of `Results` are not JSON.
//
// Decoding trusts nothing: every host is in range, and whatever else is wrong gives `Malformed`.
// tests/fixtures/transcript.txt has one of each message, and both ends are tested against it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "clushible/messages/batch.hpp"
#include "clushible/messages/callbacks.hpp"
#include "clushible/messages/doctor.hpp"
#include "clushible/messages/host_probe.hpp"
#include "clushible/messages/inquiry.hpp"
#include "clushible/messages/inventory.hpp"
#include "clushible/messages/shipment.hpp"
#include "clushible/messages/survey.hpp"

namespace clushible::protocol {

struct Malformed {
  std::string reason;  // it quotes nothing of the line but its kind
};

// The launcher's clock reading. The controller echoes it, which extends the lease from that time.
struct Heartbeat {
  double sent = 0;
};

// The runner's Ansible has read the inventory and the playbook.
struct Parsed {
  std::vector<std::string> warnings;
};

// A dynamic inventory, for the other runners.
struct Snapshot {
  std::string parcel;
};

// The error output of an ansible-playbook that exited on its own.
struct Refusal {
  std::string text;
  std::uint32_t status = 0;
};

// The launcher's final message. All its descendants are dead.
struct Stopped {
  std::string reason;
};

// The project files that have changed during the run. The launcher sends it when it shuts down.
struct FilesEdited {
  std::vector<std::string> paths;
};

// A process on the runner waits for the reply.
struct Request {
  enum class Kind : std::uint8_t {
    inventory,  // a snapshot, or null for the runner that is to make it
    ask,        // the user's answer to `text`, or null if nobody can be asked
    terminal,   // whether somebody can
    vault,      // the password from the controller's file, and what went wrong
    agree,      // the first `text` that any runner gave for `key`
    pull,       // every batch's answer to the hostvars query in `text`
    abort,      // the run must stop, for the reason in `text`
    recall,     // what was agreed for `key`, or null
    admit,      // why the hosts on the lines of `text` cannot become targets; empty if they have
  };
  std::uint64_t id = 0;
  Kind kind = Kind::inventory;
  std::string key, text;
  bool echo = false;
  bool piped = false;  // standard input may stand in for a terminal
};

// A line from a batch that is shown under -v.
struct VerboseLine {
  std::string text;
};

// One batch's answer to a query for other hosts' variables.
struct Answer {
  std::uint64_t id = 0;
  std::string parcel;
};

// Asks the zygote to run `messages::probe_command` on some targets.
struct ProbeHosts {
  std::uint32_t id = 0;
  std::vector<std::string> hosts;
  bool is_fresh = false;  // with new logins, and not over connections that are open
  base::Millis limit{0};  // for each host; zero leaves it to Ansible's timeout
};

// It has no entry for a host that could not be tried.
struct HostsProbed {
  std::uint32_t id = 0;
  messages::HostProbes hosts;
};

// Whole lines of a batch's own output, under --raw.
struct Printed {
  std::string lines;
};

// For each of a batch's hosts, a digest of what others may read of it; empty if it dropped out.
struct Shared {
  std::vector<std::pair<events::HostId, std::string>> digests;
};

// A piece of one runner's question to another, or of the answer. The controller forwards it unread,
// with the sender as its peer. The body is bytes, and lives as long as the line.
struct Letter {
  bool is_answer = false;
  std::uint32_t peer = 0;  // a runner's number
  std::string_view body;
};
// The body of an answer by which the controller says that the peer is not there.
constexpr std::string_view peer_is_gone = "*";

// In events, a task's number counts the TaskSeen of that attempt.
using Message =
    std::variant<Malformed, VerboseLine, Heartbeat, messages::Ansible, Parsed, Snapshot, Refusal,
                 Stopped, Request, Answer, FilesEdited, messages::Probe, messages::Inventory,
                 messages::Survey, messages::Report, events::TaskSeen, events::TaskStarted,
                 events::TaskFinished, events::HandlerNotified, messages::DoctorChecks,
                 events::Notice, Printed, events::ProjectListed, HostsProbed, Shared,
                 events::HostRebooted, events::FilesRead, Letter, messages::Results,
                 messages::CallbacksReady, messages::CallbackWarning, messages::CallbackOutput,
                 messages::CallbacksEnded>;

struct Line {
  std::optional<events::AttemptId> attempt;
  Message message;
};

Line decode(std::string_view line, std::size_t targets);

// The controller's first line.
struct Opening {
  std::string project, program, vault_file;
  std::vector<std::string> arguments;
  double lease = 0, task_timeout = 0;  // in seconds
  bool accelerate = true, mitogen = false;
  events::Digests known_files;
  std::optional<messages::Shipment> shipment;
  messages::Inquiry inquiry;
  std::map<std::string, std::string> environment;
  bool no_limit = false;  // the inventory then comes with the hosts that the plays may select
  bool has_peers = false;
  double began = 0;  // the run, in Unix time
};

// Sent by a launcher that has no copy of the shipment yet.
constexpr std::string_view archive_request = R"(- ["archive",null])";

using Reply = std::variant<std::nullptr_t, bool, std::string, std::vector<std::string>>;

std::string encode(const Opening& opening);
std::string encode(const Heartbeat& beat);
std::string encode(const ProbeHosts& order);
std::string encode(const Letter& letter);
std::string encode(std::string_view run, events::AttemptId attempt, const messages::Order& order);
// To the zygote, which then starts the callbacks; and to those.
std::string encode(const messages::Terminal& terminal);
std::string encode(events::AttemptId attempt, const messages::Results& results);
std::string encode_passed(const messages::Key& key);
constexpr std::string_view output_written = "c [\"written\",null]\n";
constexpr std::string_view results_end = "c [\"end of results\",null]\n";
std::string encode_archive(const std::string& base64);
std::string encode_describe(const std::string& limit);
std::string encode_survey(const std::vector<std::string>& targets);
std::string encode_doctor(const std::vector<std::string>& sample);
std::string encode_query(events::AttemptId attempt, std::uint64_t id, const std::string& question);
std::string encode_reply(std::uint64_t id, const Reply& reply);

}  // namespace clushible::protocol
