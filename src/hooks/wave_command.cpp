#include "clushible/hooks/wave_command.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <utility>

namespace clushible::hooks {
namespace {

constexpr std::size_t longest_output_line = 4096;
constexpr int reads_per_poll = 16;

// Without the controller nobody reads the output, and writing it would end the command. The shell
// keeps the locks to itself, since the command may start a daemon.
constexpr const char* waiting_shell = R"(
if ! { IFS= read -r CLUSHIBLE_OK_NODES && IFS= read -r CLUSHIBLE_FAILED_NODES; }; then
  CLUSHIBLE_OK_NODES= CLUSHIBLE_FAILED_NODES=$CLUSHIBLE_NODES
  exec >/dev/null
fi
export CLUSHIBLE_OK_NODES CLUSHIBLE_FAILED_NODES
[ "$2" -ge 0 ] || exec /bin/sh -c "$1" </dev/null 2>&1
/bin/sh -c "$1" </dev/null 2>&1 3>&-
exit
)";

}  // namespace

WaveCommand::WaveCommand(const std::string& command, std::vector<std::string> environment,
                         int locks)
    : child_(sys::spawn(
          {.argv = {"/bin/sh", "-c", waiting_shell, "sh", command, std::to_string(locks)},
           .environment = std::move(environment),
           .inherited = locks})) {}

void WaveCommand::release(std::string_view ok, std::string_view failed) {
  sys::write_all(child_.input.get(), fmt::format("{}\n{}\n", ok, failed));
  child_.input.close();
}

void WaveCommand::terminate() {
  if (!status_) ::kill(-child_.pid, std::exchange(is_terminated_, true) ? SIGKILL : SIGTERM);
}

std::optional<int> WaveCommand::poll(const Output& output) {
  // The end is detected by waitpid, since a daemon that the command started may keep its output
  // open.
  if (int status = 0; !status_ && ::waitpid(child_.pid, &status, WNOHANG) != 0) {
    status_ = sys::exit_status(status);
  }
  std::string& text = unfinished_line_;
  for (int reads = 0; reads < reads_per_poll && child_.output; ++reads) {
    pollfd readable{child_.output.get(), POLLIN, 0};
    if (::poll(&readable, 1, 0) <= 0) break;
    sys::read_some(child_.output, text);
  }
  std::string_view rest = text;
  while (!rest.empty()) {
    const std::size_t end = rest.find('\n');
    if (end == std::string::npos && !status_ && rest.size() < longest_output_line) break;
    output(rest.substr(0, std::min(end, longest_output_line)));
    rest.remove_prefix(end == std::string::npos ? rest.size() : end + 1);
  }
  text = std::string(rest);
  return status_;
}

}  // namespace clushible::hooks
