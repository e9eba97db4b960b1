// The controller's end of the transcript that tests/runner reads too.
#include <doctest/doctest.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>

#include "clushible/protocol/messages.hpp"

namespace {

namespace events = clushible::events;
namespace messages = clushible::messages;
namespace protocol = clushible::protocol;

std::vector<std::string> transcript(char way) {
  std::ifstream file(CLUSHIBLE_TESTS_DIR "/fixtures/transcript.txt");
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (line.front() == way && line.substr(2) != protocol::archive_request) {
      lines.push_back(line.substr(2));
    }
  }
  return lines;
}

template <typename Message>
Message first_heard(std::string_view kind) {
  for (const std::string& line : transcript('<')) {
    if (line.substr(line.find('"') + 1).starts_with(kind)) {
      return std::get<Message>(protocol::decode(line, 4).message);
    }
  }
  throw std::out_of_range("not in the transcript");
}

}  // namespace

TEST_CASE("the controller says what the transcript has") {
  using protocol::encode;
  const messages::Release release{.key = {0, 1},
                                  .statuses = {{0, 1}},
                                  .effects = {"e"},
                                  .count = 2,
                                  .last = 0,
                                  .throttled = true,
                                  .files = {"f"},
                                  .verdict = {.exceeded = true, .breaks = true}};
  const std::vector<std::string> said{
      encode(protocol::Opening{.project = "/p",
                               .program = "ansible-playbook",
                               .arguments = {"site.yml"},
                               .lease = 60,
                               .task_timeout = 7,
                               .known_files = {{"b", "2f"}}}),
      protocol::encode_archive("dGFy"),
      encode(protocol::Heartbeat{1.5}),
      protocol::encode_reply(0, std::string("secret")),
      protocol::encode_describe("web"),
      protocol::encode_doctor({"a"}),
      protocol::encode_survey({"a", "b", "c", "d"}),
      encode("id", 0,
             messages::Start{messages::Split::exact,
                             1,
                             8,
                             {3, 0, 1},
                             4,
                             {3},
                             {3},
                             {0},
                             true,
                             true,
                             {"r1", "r2"},
                             "r2",
                             "r1",
                             "r1",
                             "v",
                             {1}}),
      encode(
          "id", 0,
          messages::Grant{{1, 0}, true, {{1, {.name = "name", .play = "play", .handler = true}}}}),
      encode("id", 0, release),
      encode("id", 0, messages::Mark{{0, 2}}),
      encode("id", 0, messages::Turn{1}),
      protocol::encode_query(0, 5, "{}"),
      encode("id", 0, messages::Halt{true}),
      encode(protocol::ProbeHosts{7, {"a", "b"}, false, std::chrono::seconds(3)}),
      encode(messages::Terminal{true, 80}),
      std::string(protocol::output_written),
      std::string(protocol::results_end),
  };
  const auto expected = transcript('>');
  REQUIRE(said.size() == expected.size());
  for (std::size_t at = 0; at < said.size(); ++at) CHECK(said[at] == expected[at] + '\n');
}

TEST_CASE("the transcript has every message of a runner, and none is garbage") {
  std::set<std::size_t> kinds, reports;
  for (const std::string& line : transcript('<')) {
    CAPTURE(line);
    const protocol::Message message = protocol::decode(line, 4).message;
    CHECK_FALSE(std::holds_alternative<protocol::Malformed>(message));
    kinds.insert(message.index());
    if (const auto* report = std::get_if<messages::Report>(&message))
      reports.insert(report->index());
  }
  CHECK(kinds.size() == std::variant_size_v<protocol::Message> - 3);  // nor a letter or results
  CHECK(reports.size() == std::variant_size_v<messages::Report>);
}

TEST_CASE("a runner's values arrive in their fields") {
  CHECK(first_heard<messages::Ansible>("ansible").mode == messages::RunnerMode::basic);
  CHECK(first_heard<protocol::Request>("request").kind == protocol::Request::Kind::ask);
  const auto survey = first_heard<messages::Survey>("survey");
  CHECK(survey.tasks == 3);
  CHECK(survey.ties.at(0).hosts == std::vector<std::uint32_t>{1, 0});
  CHECK(survey.ties.at(0).need == messages::Need::settled);
  CHECK(first_heard<protocol::HostsProbed>("hosts probed").hosts.at("b").is_down());
  const auto arrival = std::get<messages::Arrival>(first_heard<messages::Report>("arrive"));
  CHECK(arrival.once == 0U);
  CHECK((arrival.fatal && arrival.troubled && !arrival.ends_step));
  CHECK(arrival.tally.value_or(messages::Tally{}).failed_if_exceeded == 2);
}

TEST_CASE("a missing key is named") {
  for (const std::string& line : transcript('<')) {
    const auto message = nlohmann::json::parse(line.substr(2));
    if (message.size() != 2 || !message[1].is_object()) continue;
    for (const auto& entry : message[1].items()) {
      auto damaged = message;
      damaged[1].erase(entry.key());
      const auto decoded = protocol::decode(line.substr(0, 2) + damaged.dump(), 4);
      CAPTURE(line);
      REQUIRE(std::holds_alternative<protocol::Malformed>(decoded.message));
      CHECK(std::get<protocol::Malformed>(decoded.message).reason ==
            "the message '" + message[0].get<std::string>() + "' lacks '" + entry.key() + "'");
    }
  }
}
