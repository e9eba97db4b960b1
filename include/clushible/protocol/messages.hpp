// What the controller and a runner say to each other. A line is a channel, a space and a JSON
// array. The channel is `-` for the launcher, `z` for the zygote, or the number of an attempt.
//
// Decoding trusts nothing: every host is in range, and whatever else is wrong gives `Garbage`.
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

#include "clushible/model/examination.hpp"
#include "clushible/model/exchange.hpp"
#include "clushible/model/host_probe.hpp"
#include "clushible/model/inquiry.hpp"
#include "clushible/model/inventory.hpp"
#include "clushible/model/shipment.hpp"
#include "clushible/model/survey.hpp"

namespace clushible::protocol {

struct Garbage {
  std::string reason;  // it quotes nothing of the line but its kind
};

// The launcher's clock. Its echo extends the lease from that moment.
struct Beat {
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

// What ansible-playbook said as it ended by itself.
struct Refusal {
  std::string text;
};

// The launcher's last word. Its descendants are dead.
struct Stopped {
  std::string reason;
};

// The launcher's word on a shared project, as it leaves.
struct ProjectSeen {
  std::string listing;  // a line for each file: its digest, a space and its path
  std::vector<std::string> edited;
};

// A process on the runner waits for the reply.
struct Request {
  enum class Kind : std::uint8_t {
    inventory,  // a snapshot, or null for the runner that is to make it
    ask,        // the user's answer to `text`, or null if nobody can be asked
    terminal,   // whether somebody can
    vault,      // the password from the controller's file, and what went wrong
    agree,      // the first `text` that any runner gave for `key`
    pull,       // every batch's answer to the question in `text`
    abort,      // the run must stop, for the reason in `text`
  };
  std::uint64_t id = 0;
  Kind kind = Kind::inventory;
  std::string key, text;
  bool echo = false;
  bool piped = false;  // standard input may stand in for a terminal
};

// What a batch has to say under -v.
struct Remark {
  std::string text;
};

// A batch's part of a pull.
struct Answer {
  std::uint64_t id = 0;
  std::string parcel;
};

// Asks the zygote to run `model::probe_command` on some targets.
struct ProbeHosts {
  std::uint32_t id = 0;
  std::vector<std::string> hosts;
  bool is_fresh = false;  // with new logins, and not over connections that are open
  base::Millis limit{0};  // for each host; zero leaves it to Ansible's timeout
};

// It has no entry for a host that could not be tried.
struct HostsProbed {
  std::uint32_t id = 0;
  model::HostProbes hosts;
};

// Whole lines of a batch's own output, under --raw.
struct Printed {
  std::string lines;
};

// In events, a task's number counts the TaskSeen of that attempt.
using Message =
    std::variant<Garbage, Remark, Beat, model::Ansible, Parsed, Snapshot, Refusal, Stopped, Request,
                 Answer, ProjectSeen, model::Probe, model::Inventory, model::Survey, model::Report,
                 model::TaskSeen, model::TaskStarted, model::TaskFinished, model::HandlerNotified,
                 model::Examination, model::Notice, Printed, model::ProjectListed, HostsProbed>;

struct Line {
  std::optional<model::AttemptId> attempt;
  Message message;
};

Line decode(std::string_view line, std::size_t targets);

// The controller's first line.
struct Opening {
  std::string project, program, vault_file;
  std::vector<std::string> arguments;
  double lease = 0, task_timeout = 0;  // in seconds
  bool accelerate = true, mitogen = false;
  bool lists_files = false;  // in ProjectSeen
  std::optional<model::Shipment> shipment;
  model::Inquiry inquiry;
  std::map<std::string, std::string> environment;
  bool no_limit = false;  // the inventory then comes with the hosts that the plays may select
};

// The line of a launcher that lacks the shipment.
constexpr std::string_view archive_request = R"(- ["archive",null])";

using Reply = std::variant<std::nullptr_t, bool, std::string, std::vector<std::string>>;

std::string encode(const Opening& opening);
std::string encode(const Beat& beat);
std::string encode(const ProbeHosts& order);
std::string encode(std::string_view run, model::AttemptId attempt, const model::Order& order);
std::string encode_archive(const std::string& base64);
std::string encode_describe(const std::string& limit);
std::string encode_survey(const std::vector<std::string>& targets);
std::string encode_examine(const std::vector<std::string>& sample);
std::string encode_query(model::AttemptId attempt, std::uint64_t id, const std::string& question);
std::string encode_reply(std::uint64_t id, const Reply& reply);

}  // namespace clushible::protocol
