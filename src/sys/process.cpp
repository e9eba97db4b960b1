#include "clushible/sys/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "spawn_actions.hpp"

namespace clushible::sys {
namespace {

std::vector<char*> pointers(const std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (const auto& word : words) list.push_back(const_cast<char*>(word.c_str()));
  list.push_back(nullptr);
  return list;
}

std::vector<std::string> environment_with(const std::vector<std::string>& overrides) {
  auto merged = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(overrides, [&](const auto& set) { return set.starts_with(name); })) {
      merged.emplace_back(text);
    }
  }
  return merged;
}

// `main` ignores SIGPIPE, so a child that stops reading shows here as an error.
void feed(Descriptor& to, std::string_view& input) {
  const auto sent = ::write(to.get(), input.data(), input.size());
  if (sent > 0) input.remove_prefix(static_cast<std::size_t>(sent));
  if (input.empty() || (sent < 0 && errno != EINTR && errno != EAGAIN)) to.close();
}

}  // namespace

Child spawn(const Command& command) {
  auto input = make_pipe();
  auto output = make_pipe();
  auto errors = make_pipe();
  const auto environment = environment_with(command.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> cleanup(
      &actions, posix_spawn_file_actions_destroy);
  posix_spawn_file_actions_adddup2(&actions, input.read.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.write.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.write.get(), STDERR_FILENO);
  const int last = command.inherited < 0 ? STDERR_FILENO : STDERR_FILENO + 1;
  if (command.inherited >= 0) posix_spawn_file_actions_adddup2(&actions, command.inherited, last);
  close_descriptors_above(last, actions);
  const auto argv = change_directory(command, actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  pid_t pid = -1;
  const int failure = posix_spawnp(&pid, argv.at(0).c_str(), &actions, &attributes,
                                   pointers(argv).data(), pointers(environment).data());

  posix_spawnattr_destroy(&attributes);
  if (failure != 0) {
    errno = failure;
    throw base::Error("cannot run '{}': {}", command.argv[0], last_error());
  }
  return {pid, std::move(input.write), std::move(output.read), std::move(errors.read)};
}

Completed run(const Command& command, base::Millis timeout, std::string_view input,
              std::size_t limit) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + timeout;
  auto child = spawn(command);
  ::fcntl(child.input.get(), F_SETFL, O_NONBLOCK);
  if (input.empty()) child.input.close();

  Completed done;
  int status = 0;
  const auto too_much = [&] { return done.output.size() + done.errors.size() > limit; };
  while (child.output || child.errors || ::waitpid(child.pid, &status, WNOHANG) == 0) {
    const auto left = std::chrono::ceil<base::Millis>(deadline - Clock::now()).count();
    if (left <= 0 || too_much()) {
      ::kill(-child.pid, SIGKILL);
      ::waitpid(child.pid, &status, 0);
      done.timed_out = left <= 0;
      break;
    }
    std::array<pollfd, 3> waits{{{child.output.get(), POLLIN, 0},
                                 {child.errors.get(), POLLIN, 0},
                                 {child.input.get(), POLLOUT, 0}}};
    const int poll_ms = child.output || child.errors ? 1000 : 1;
    ::poll(waits.data(), waits.size(), static_cast<int>(std::min<long>(left, poll_ms)));
    if (waits[0].revents != 0) read_some(child.output, done.output);
    if (waits[1].revents != 0) read_some(child.errors, done.errors);
    if (waits[2].revents != 0) feed(child.input, input);
  }
  if (too_much()) throw base::Error("'{}' printed more than {} bytes", command.argv[0], limit);
  done.status = exit_status(status);
  return done;
}

std::optional<std::filesystem::path> find_program(const std::string& program,
                                                  const std::filesystem::path& directory) {
  const char* const set = std::getenv("PATH");
  const bool is_path = program.find('/') != std::string::npos;
  for (const auto entry : base::split(is_path ? "" : set != nullptr ? set : "/bin:/usr/bin", ':')) {
    auto candidate = directory / entry / program;
    std::error_code ignored;
    if (::access(candidate.c_str(), X_OK) == 0 && is_regular_file(candidate, ignored))
      return candidate;
  }
  return std::nullopt;
}

int exit_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace clushible::sys
