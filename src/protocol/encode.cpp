#include <algorithm>
#include <nlohmann/json.hpp>

#include "clushible/base/overloaded.hpp"
#include "clushible/protocol/messages.hpp"

namespace clushible::protocol {
namespace {

using nlohmann::json;

std::string line_of(std::string_view channel, std::string_view kind, json value) {
  const json message = json::array({kind, std::move(value)});
  return std::string(channel) + ' ' + message.dump(-1, ' ', false, json::error_handler_t::replace) +
         '\n';
}

json ranges_of(std::vector<events::HostId> hosts) {
  std::ranges::sort(hosts);
  std::vector<std::pair<events::HostId, events::HostId>> ranges;
  for (const events::HostId host : hosts) {
    if (!ranges.empty() && ranges.back().second + 1 == host) {
      ranges.back().second = host;
    } else {
      ranges.emplace_back(host, host);
    }
  }
  return ranges;
}

json json_of(const messages::Inquiry& inquiry) {
  static constexpr std::array keeps{"failed", "changed", "all"};
  return {{"keep", keeps.at(static_cast<std::size_t>(inquiry.keep))},
          {"raw", inquiry.raw},
          {"listing", inquiry.listing},
          {"module", inquiry.module},
          {"arguments", inquiry.arguments},
          {"facts", inquiry.facts},
          {"compares", inquiry.compares},
          {"vaults", inquiry.vaults},
          {"as_ansible", inquiry.as_ansible},
          {"limit", inquiry.limit},
          {"forks", inquiry.forks}};
}

json json_of(const messages::Grant& grant) {
  json owed = json::array();
  for (const auto& [host, task] : grant.owed) {
    owed.push_back({host, task.name, task.play, task.handler});
  }
  return {{"hosts", grant.hosts}, {"last", grant.last}, {"owed", owed}};
}

json json_of(const messages::Release& release) {
  const messages::Verdict& verdict = release.verdict;
  return {{"key", release.key},
          {"status", release.statuses},
          {"effects", release.effects},
          {"count", release.count},
          {"last", release.last ? json(*release.last) : json()},
          {"throttled", release.throttled},
          {"flushes", release.flushes},
          {"fatal", release.fatal},
          {"files", release.files},
          {"exceeded", verdict.exceeded},
          {"breaks", verdict.breaks},
          {"stops", verdict.stops}};
}

}  // namespace

std::string encode(const Opening& opening) {
  json shipment;
  if (const auto& given = opening.shipment) {
    shipment = {{"key", given->key}, {"tops", given->tops}, {"project", given->project}};
  }
  return line_of("-", "open",
                 {{"project", opening.project},
                  {"program", opening.program},
                  {"vault_file", opening.vault_file},
                  {"arguments", opening.arguments},
                  {"environment", opening.environment},
                  {"no_limit", opening.no_limit},
                  {"has_peers", opening.has_peers},
                  {"began", opening.began},
                  {"lease", opening.lease},
                  {"known_files", opening.known_files},
                  {"shipment", shipment},
                  {"inquiry", json_of(opening.inquiry)},
                  {"accelerate", opening.accelerate},
                  {"mitogen", opening.mitogen},
                  {"task_timeout", opening.task_timeout}});
}

std::string encode(const Heartbeat& beat) {
  return line_of("-", "beat", beat.sent);
}

std::string encode(std::string_view run, events::AttemptId attempt, const messages::Order& order) {
  const std::string channel = std::to_string(attempt);
  return std::visit(
      base::Overloaded{
          [&](const messages::Start& start) {
            return line_of(
                "z", "batch",
                {{"run", run},
                 {"attempt", attempt},
                 {"split", messages::split_names.at(static_cast<std::size_t>(start.split))},
                 {"meets", start.meets},
                 {"stream", messages::stream_names.at(static_cast<std::size_t>(start.stream))},
                 {"runners", start.runners},
                 {"runner", start.runner},
                 {"home", start.home},
                 {"surveyor", start.surveyor},
                 {"view", start.view},
                 {"kept", ranges_of(start.kept)},
                 {"wave", start.pass},
                 {"forks", start.forks},
                 {"sure_forks", start.sure_forks},
                 {"bystanders", ranges_of(start.bystanders)},
                 {"down", ranges_of(start.down)},
                 {"leaders", ranges_of(start.leaders)},
                 {"remembers", start.remembers},
                 {"limit", ranges_of(start.limit)}});
          },
          [&](const messages::Grant& grant) { return line_of(channel, "grant", json_of(grant)); },
          [&](const messages::Release& what) { return line_of(channel, "release", json_of(what)); },
          [&](const messages::Mark& mark) { return line_of(channel, "mark", mark.key); },
          [&](const messages::Turn& turn) { return line_of(channel, "turn", turn.host); },
          [&](const messages::Halt& halt) { return line_of(channel, "halt", halt.runs_always); },
      },
      order);
}

std::string encode(const ProbeHosts& order) {
  return line_of("z", "probe hosts",
                 {{"id", order.id},
                  {"hosts", order.hosts},
                  {"command", messages::probe_command},
                  {"fresh", order.is_fresh},
                  {"limit", std::chrono::duration<double>(order.limit).count()}});
}

std::string encode(const Letter& letter) {
  const auto head = (letter.is_answer ? "a " : "q ") + std::to_string(letter.peer) + ' ';
  auto line = '#' + std::to_string(head.size() + letter.body.size()) + '\n' + head;
  line.reserve(line.size() + letter.body.size() + 1);
  line.append(letter.body).push_back('\n');
  return line;
}

std::string encode(const messages::Terminal& terminal) {
  return line_of("z", "callbacks",
                 {{"has_colour", terminal.has_colour},
                  {"columns", terminal.columns},
                  {"is_joined", terminal.is_joined}});
}

std::string encode(events::AttemptId attempt, const messages::Results& results) {
  return "c ~" + std::to_string(attempt) + ' ' + std::string(results.piece) + '\n';
}

std::string encode_passed(const messages::Key& key) {
  return line_of("c", "mark", key);
}

std::string encode_archive(const std::string& base64) {
  return R"(- ["archive",")" + base64 + "\"]\n";
}

std::string encode_describe(const std::string& limit) {
  return line_of("z", "describe", limit);
}

std::string encode_survey(const std::vector<std::string>& targets) {
  return line_of("z", "survey", targets);
}

std::string encode_doctor(const std::vector<std::string>& sample) {
  return line_of("z", "doctor", sample);
}

std::string encode_query(events::AttemptId attempt, std::uint64_t id, const std::string& question) {
  return line_of(std::to_string(attempt), "query", {{"id", id}, {"question", question}});
}

std::string encode_reply(std::uint64_t id, const Reply& reply) {
  const json value = std::visit([](const auto& what) { return json(what); }, reply);
  return line_of("-", "reply", {{"id", id}, {"value", value}});
}

}  // namespace clushible::protocol
