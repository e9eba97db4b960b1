// Drives connections for tests/e2e/test_connection*.py, with no Ansible in the way.
//
//   relay JOB.json < INPUT
//
// Every runner of the job gets INPUT. What they print is passed on, and JOB.json is replaced by how
// each connection ended.
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <csignal>
#include <map>
#include <nlohmann/json.hpp>

#include "clushible/connection/connection.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/file.hpp"

int main(int, char** argv) {
  using namespace clushible;
  using namespace clushible::connection;
  using Words = std::vector<std::string>;
  std::signal(SIGPIPE, SIG_IGN);

  const auto job = nlohmann::json::parse(sys::read_file(argv[1]));
  const auto input = sys::read_all(STDIN_FILENO, "standard input");
  const std::string kind = job["kind"], program = job.value("program", "/bin/sh");
  const Options options{.ssh = kind == "libssh2"   ? SshKind::libssh2
                               : kind == "openssh" ? SshKind::openssh
                                                   : SshKind::automatic,
                        .ssh_program = job.value("ssh_program", ""),
                        .user = job.value("user", ""),
                        .identity_file = job.value("identity_file", ""),
                        .ssh_options = job.value("ssh_options", Words{}),
                        .connect_timeout = base::Millis{job.value("timeout_ms", 0)},
                        .launch_command = job.value("launch_command", Words{})};

  boost::asio::io_context loop;
  nlohmann::json ends;
  std::map<std::string, std::unique_ptr<Connection>> connections;
  for (const auto& runner : job["runners"].get<Words>()) {
    auto& end = ends[runner] = {{"chosen", Words{}}};
    auto& connection = connections[runner];
    Handlers handlers;
    handlers.chosen = [&](std::string_view how) { end["chosen"].push_back(how); };
    handlers.errors = [](std::string_view bytes) { sys::write_all(STDERR_FILENO, bytes); };
    handlers.output = [&](std::string_view bytes) {
      sys::write_all(STDOUT_FILENO, bytes);
      if (job.value("drop_on_output", false)) connection.reset();
    };
    handlers.closed = [&](const Closed& closed) {
      connection.reset();
      end["opened"] = closed.opened;
      end["status"] = closed.status ? nlohmann::json(*closed.status) : nullptr;
      end["reason"] = closed.reason;
    };
    connection = kind == "local" ? connect_locally(loop, program, handlers)
                                 : connect(loop, runner, program, options, handlers);
    connection->send(input);
    if (job.value("finish", true)) connection->finish_sending();
  }
  loop.run();
  sys::write_file(argv[1], ends.dump());
}
