#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "clushible/base/clock.hpp"
#include "clushible/base/digest.hpp"
#include "clushible/events/names.hpp"
#include "clushible/protocol/messages.hpp"

namespace clushible::protocol {
namespace {

using events::outcome_names;
using nlohmann::json;
using namespace std::string_view_literals;

// A parsed JSON value takes about thirty times the memory of its shortest text.
constexpr std::size_t max_values = 4'000'000;
constexpr std::size_t max_group_members = 64'000'000;

constexpr std::array ending_names{"finished"sv,  "unmatched"sv, "stopped"sv,
                                  "timed_out"sv, "lost"sv,      "recovered"sv};
constexpr std::array request_names{"inventory"sv, "ask"sv,   "terminal"sv, "vault"sv, "agree"sv,
                                   "pull"sv,      "abort"sv, "recall"sv,   "admit"sv};

constexpr std::size_t longest_kind = 16;
constexpr std::size_t longest_digest = 64;

struct MissingKey : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool condition) {
  if (!condition) {
    throw std::invalid_argument("not a message");
  }
}

const json& field(const json& object, const char* key) {
  if (!object.contains(key)) throw MissingKey(key);
  return object[key];
}

template <typename Enum, std::size_t size>
Enum named(const json& name, const std::array<std::string_view, size>& names) {
  const auto found = std::ranges::find(names, name.get_ref<const std::string&>());
  require(found != names.end());
  return static_cast<Enum>(found - names.begin());
}

std::uint32_t index_below(const json& value, std::size_t size = ~0U) {
  require(value.is_number_unsigned() && value.get<std::uint64_t>() < size);
  return value.get<std::uint32_t>();
}

std::uint32_t count_in(const json& object, const char* key) {
  return index_below(field(object, key));
}

std::vector<std::uint32_t> expand(const json& ranges, std::size_t size) {
  std::vector<std::uint32_t> numbers;
  for (const json& range : ranges) {
    const std::uint32_t last = index_below(range.at(1), size);
    std::uint32_t number = index_below(range.at(0), size);
    require(numbers.empty() || number > numbers.back());
    for (; number <= last; ++number) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

// The ranges may come in any order, but no number twice.
std::vector<std::uint32_t> expand_in_order(const json& ranges, std::size_t size) {
  std::vector<std::uint32_t> numbers;
  std::vector<bool> seen(size);
  for (const json& range : ranges) {
    for (const std::uint32_t number : expand(json::array({range}), size)) {
      require(!seen[number]);
      seen[number] = true;
      numbers.push_back(number);
    }
  }
  return numbers;
}

bool is_given(const json& object, const char* key) {
  return !field(object, key).is_null();
}

events::Detail detail_of(const json& value) {
  events::Detail detail{value.value("message", ""),
                        value.value("diff", ""),
                        value.value("warnings", std::vector<std::string>{}),
                        {},
                        value.value("name", ""),
                        value.value("result", "")};
  for (const json& item : value.value("items", json::array())) {
    detail.items.push_back(
        {item.at(0), named<events::Outcome>(item.at(1), outcome_names), item.at(2)});
  }
  return detail;
}

messages::Key key_in(const json& value) {
  messages::Key key;
  for (const json& part : field(value, "key")) {
    require(part.is_number_integer());
    key.push_back(part);
  }
  return key;
}

messages::Arrival arrival_of(const json& value, std::size_t targets) {
  messages::Arrival arrival{key_in(value)};
  for (const json& change : field(value, "status")) {
    arrival.statuses.emplace_back(index_below(change.at(0), targets), index_below(change.at(1), 8));
  }
  arrival.effects = field(value, "effects");
  arrival.count = count_in(value, "count");
  if (is_given(value, "once")) {
    arrival.once = index_below(value["once"]);
  }
  arrival.fatal = field(value, "fatal");
  arrival.throttle = count_in(value, "throttle");
  for (const json& entry : field(value, "queue")) {
    arrival.queue.emplace_back(index_below(entry.at(0)), index_below(entry.at(1), targets));
  }
  arrival.reads = field(value, "reads");
  arrival.limit = field(value, "limit");
  arrival.ends_step = field(value, "ends_step");
  arrival.troubled = field(value, "troubled");
  arrival.flushes = field(value, "flushes");
  for (const json& entry : field(value, "files")) {
    arrival.files.emplace_back(index_below(entry.at(0)), entry.at(1));
  }
  if (is_given(value, "tally")) {
    const json& tally = value["tally"];
    arrival.tally = {count_in(tally, "failed"), count_in(tally, "failed_if_exceeded"),
                     count_in(tally, "left"), field(tally, "breaks"), count_in(tally, "size")};
    if (is_given(tally, "percentage")) {
      arrival.tally->percentage = tally["percentage"].get<double>();
    }
  }
  return arrival;
}

messages::Report report_of(std::string_view kind, const json& message, std::size_t targets) {
  if (kind == "closed") {
    return messages::Closed{};
  }
  const json& value = message.at(1);
  if (kind == "done") {
    const auto counter = [&](std::size_t at) { return index_below(message.at(4).at(at)); };
    return messages::Done{
        index_below(value, targets),
        named<messages::Ending>(message.at(2), ending_names),
        message.at(3),
        {counter(0), counter(1), counter(2), counter(3), counter(4), counter(5), counter(6)}};
  }
  if (kind == "claim") {
    messages::Claim claim{count_in(value, "round"), count_in(value, "count"),
                          field(value, "closing")};
    if (is_given(value, "hosts")) {
      claim.hosts = expand_in_order(value["hosts"], targets);
    }
    return claim;
  }
  if (kind == "arrive") {
    return arrival_of(value, targets);
  }
  if (kind == "reached") {
    return messages::Reached{key_in(value), count_in(value, "granted")};
  }
  if (kind == "turned") {
    return messages::Turned{index_below(value, targets)};
  }
  if (kind == "recap") {
    return messages::Recap{expand(field(value, "unmatched"), targets),
                           expand(field(value, "spared"), targets), field(value, "stats"),
                           count_in(value, "status")};
  }
  if (kind == "abort") {
    return messages::Abort{value, index_below(message.at(2))};
  }
  require(kind == "fault");
  return messages::Fault{value};
}

Message from_batch(std::string_view kind, const json& message, std::size_t targets) {
  if (kind == "start") {
    return events::TaskStarted{index_below(message.at(1), targets), index_below(message.at(2))};
  }
  if (kind == "end") {
    return events::TaskFinished{index_below(message.at(1), targets), index_below(message.at(2)),
                                named<events::Outcome>(message.at(3), outcome_names),
                                detail_of(message.at(4))};
  }
  if (kind == "task") {
    return events::TaskSeen{0,
                            message.at(1),
                            message.at(2),
                            message.at(3),
                            message.at(4),
                            message.at(5),
                            message.at(6),
                            message.at(7)};
  }
  if (kind == "notice") {
    return events::Notice{true, "Ansible: " + message.at(1).get<std::string>()};
  }
  if (kind == "shared") {
    Shared shared;
    for (const json& host : message.at(1)) {
      shared.digests.emplace_back(index_below(host.at(0), targets), host.at(1));
      require(shared.digests.back().second.size() <= longest_digest);
    }
    return shared;
  }
  if (kind == "rebooted") {
    return events::HostRebooted{index_below(message.at(1), targets)};
  }
  if (kind == "aside") {
    return events::Notice{true, message.at(1)};
  }
  if (kind == "printed") {
    return Printed{message.at(1)};
  }
  if (kind == "notify") {
    return events::HandlerNotified{index_below(message.at(1), targets), index_below(message.at(2))};
  }
  if (kind == "remark") {
    return VerboseLine{message.at(1)};
  }
  if (kind == "answer") {
    return Answer{count_in(message.at(1), "id"), field(message[1], "parcel")};
  }
  return report_of(kind, message, targets);
}

messages::Inventory inventory_of(const json& value) {
  messages::Inventory inventory;
  field(value, "hosts").get_to(inventory.hosts);
  std::size_t members = 0;
  for (const auto& [name, ranges] : field(value, "groups").items()) {
    members += (inventory.groups[name] = expand(ranges, inventory.hosts.size())).size();
    require(members <= max_group_members);
  }
  if (is_given(value, "limit")) {
    inventory.limit = value["limit"].get<std::vector<std::string>>();
  }
  return inventory;
}

messages::Survey survey_of(const json& value, std::size_t targets) {
  messages::Survey survey{{}, count_in(value, "forks"), count_in(value, "tasks")};
  survey.may_delegate = field(value, "may_delegate");
  for (const json& hazard : field(value, "hazards")) {
    survey.hazards.push_back(
        {named<messages::Remedy>(field(hazard, "remedy"), messages::remedy_names),
         field(hazard, "where"), field(hazard, "what"), field(hazard, "cause"),
         field(hazard, "kind"), field(hazard, "consequence"), field(hazard, "counts_failures")});
  }
  std::size_t members = 0;
  for (const json& tie : field(value, "ties")) {
    survey.ties.push_back(
        {field(tie, "where"), field(tie, "what"),
         named<messages::Need>(field(tie, "need"), messages::need_names), field(tie, "minds_down"),
         field(tie, "is_once"), field(tie, "takes_first"),
         expand_in_order(field(tie, "hosts"), targets), field(tie, "minds_failed"),
         named<messages::Stops>(field(tie, "stops"), messages::stops_names), field(tie, "changes"),
         expand_in_order(field(tie, "delegates"), targets), field(tie, "yields_to_holds")});
    members += survey.ties.back().hosts.size() + survey.ties.back().delegates.size();
    require(members <= max_group_members);
  }
  for (const json& role : field(value, "roles")) {
    members += (survey.roles[role.at(0)] = expand_in_order(role.at(1), targets)).size();
    require(members <= max_group_members);
  }
  survey.reads_inventory = field(value, "reads_inventory");
  field(value, "handlers").get_to(survey.handlers);
  survey.uses_sets = field(value, "uses_sets");
  survey.has_callbacks = field(value, "has_callbacks");
  field(value, "loaded").get_to(survey.loaded);
  survey.view = field(value, "view");
  survey.listing = field(value, "listing");
  return survey;
}

HostsProbed probes_of(const json& value) {
  HostsProbed probed{count_in(value, "id")};
  const std::int64_t now = base::unix_ms_now();
  for (const auto& [host, answer] : field(value, "answers").items()) {
    const auto& text = answer.at(1).get_ref<const std::string&>();
    probed.hosts[host] = answer.at(0).get<bool>() ? messages::probe_from_output(text, now)
                                                  : messages::probe_from_error(text);
  }
  return probed;
}

messages::DoctorChecks doctor_checks_of(const json& value) {
  messages::DoctorChecks found{.forks = count_in(value, "forks")};
  field(value, "digests").get_to(found.digests);
  field(value, "unreadable").get_to(found.unreadable);
  field(value, "opened").get_to(found.opened_vaults);
  field(value, "closed").get_to(found.closed_vaults);
  for (const auto& [host, ping] : field(value, "pings").items()) {
    found.pings[host] = {ping.at(0), ping.at(1)};
  }
  return found;
}

std::uint64_t size_of(const json& value) {
  require(value.is_number_unsigned());
  return value;
}

Message from_launcher(std::string_view kind, const json& value, std::size_t targets) {
  if (kind == "beat") {
    return Heartbeat{value};
  }
  if (kind == "request") {
    return Request{
        count_in(value, "id"), named<Request::Kind>(field(value, "topic"), request_names),
        field(value, "key"),   field(value, "text"),
        field(value, "echo"),  field(value, "piped")};
  }
  if (kind == "probe") {
    return messages::Probe{field(value, "cores"), size_of(field(value, "memory")),
                           size_of(field(value, "descriptors")), field(value, "speed"),
                           size_of(field(value, "processes"))};
  }
  if (kind == "ansible") {
    return messages::Ansible{
        field(value, "version"),
        named<messages::RunnerMode>(field(value, "mode"), messages::runner_mode_names),
        field(value, "reason"), field(value, "hashing")};
  }
  if (kind == "parsed") {
    return Parsed{field(value, "warnings")};
  }
  if (kind == "snapshot") {
    return Snapshot{value};
  }
  if (kind == "inventory") {
    return inventory_of(value);
  }
  if (kind == "survey") {
    return survey_of(value, targets);
  }
  if (kind == "doctor checks") {
    return doctor_checks_of(value);
  }
  if (kind == "refusal") {
    return Refusal{field(value, "text"), count_in(value, "status")};
  }
  if (kind == "edited") {
    return FilesEdited{field(value, "paths")};
  }
  if (kind == "hosts probed") {
    return probes_of(value);
  }
  if (kind == "listed") {
    const auto& listing = field(value, "listing").get_ref<const std::string&>();
    return events::ProjectListed{listing.empty() ? "" : base::hex_digest(listing), listing,
                                 field(value, "files")};
  }
  if (kind == "read") {
    return events::FilesRead{field(value, "files")};
  }
  require(kind == "stopped");
  return Stopped{value};
}

Message from_callbacks(std::string_view kind, const json& message) {
  if (kind == "ready") return messages::CallbacksReady{};
  if (kind == "output") return messages::CallbackOutput{message.at(1), message.at(2)};
  if (kind == "notice") return messages::CallbackWarning{message.at(1)};
  if (kind == "closed") return messages::CallbacksEnded{"their process has gone"};
  require(kind == "played");
  return messages::CallbacksEnded{message.at(1)};
}

bool skip(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool take_number(std::string_view& text, std::uint32_t& number) {
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<std::size_t>(parsed.ptr - text.data()));
  return parsed.ec == std::errc{};
}

// Nearly all lines are a start or a bare result, and need no JSON parser.
bool decode_plain_event(std::string_view body, std::size_t targets, Message& message) {
  constexpr std::string_view no_detail = R"(",{}])";
  const bool is_start = skip(body, R"( ["start",)");
  events::HostId host = 0;
  events::TaskId task = 0;
  if (!(is_start || skip(body, R"( ["end",)")) || !take_number(body, host) || host >= targets ||
      !skip(body, ",") || !take_number(body, task)) {
    return false;
  }
  if (is_start && body == "]") {
    message.emplace<events::TaskStarted>() = {host, task};
    return true;
  }
  if (is_start || !skip(body, ",\"") || !body.ends_with(no_detail)) return false;
  const auto* name =
      std::ranges::find(outcome_names, body.substr(0, body.size() - no_detail.size()));
  if (name == outcome_names.end()) return false;
  auto& result = message.emplace<events::TaskFinished>();
  result.host = host;
  result.task = task;
  result.outcome = static_cast<events::Outcome>(name - outcome_names.begin());
  return true;
}

}  // namespace

Line decode(std::string_view line, std::size_t targets) {
  Line decoded;
  const std::string_view channel = line.substr(0, line.find(' '));
  std::string_view body = line.substr(channel.size());
  if (Letter letter{channel == "a"}; (letter.is_answer || channel == "q") && skip(body, " ") &&
                                     take_number(body, letter.peer) && skip(body, " ")) {
    letter.body = body;
    decoded.message = letter;
    return decoded;
  }
  if (channel != "-" && channel != "z" && channel != "c") {
    events::AttemptId attempt = 0;
    const char* end = channel.data() + channel.size();
    const auto parsed = std::from_chars(channel.data(), end, attempt);
    if (parsed.ec != std::errc{} || parsed.ptr != end) {
      decoded.message = Malformed{"a line names no channel"};
      return decoded;
    }
    decoded.attempt = attempt;
    if (skip(body, " ~")) return {attempt, messages::Results{body}};
    if (decode_plain_event(body, targets, decoded.message)) return decoded;
  }
  std::string kind;
  try {
    const auto starts_value = [](char byte) { return byte == ',' || byte == '[' || byte == '{'; };
    require(body.size() < max_values ||
            static_cast<std::size_t>(std::ranges::count_if(body, starts_value)) < max_values);
    // Copying a value is recursive, so deep nesting must not get as far as that.
    const json message = json::parse(body, [](int depth, json::parse_event_t, json&) {
      require(depth < 16);
      return true;
    });
    kind = message.at(0).get_ref<const std::string&>().substr(0, longest_kind);
    decoded.message = decoded.attempt  ? from_batch(kind, message, targets)
                      : channel == "c" ? from_callbacks(kind, message)
                                       : from_launcher(kind, message.at(1), targets);
  } catch (const MissingKey& key) {
    decoded.message = Malformed{fmt::format("the message '{}' lacks '{}'", kind, key.what())};
  } catch (const std::exception&) {
    decoded.message = Malformed{kind.empty() ? "a line is not a message"
                                             : fmt::format("the message '{}' is malformed", kind)};
  }
  return decoded;
}

}  // namespace clushible::protocol
