#include "ssh.hpp"

#include <fmt/core.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <utility>

#include "background.hpp"
#include "channel.hpp"
#include "child.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "streams.hpp"

namespace clushible::connection {
namespace {

using namespace std::chrono_literals;

constexpr base::Millis default_timeout = 15s;
constexpr int max_tries = 12;
constexpr std::size_t kept_bytes = 64 << 10;
// The command that prints the marker has double spaces, so a shell that echoes commands cannot
// match.
constexpr std::string_view marker = "clushible starts here\n";
constexpr std::string_view print_marker = "echo clushible  starts  here; exec ";

void keep_tail(std::string& kept, std::string_view bytes) {
  if (kept.size() > 2 * kept_bytes) kept.erase(0, kept.size() - kept_bytes);
  kept.append(bytes);
}

class SshConnection final : public Connection {
 public:
  SshConnection(Loop& loop, std::string runner, const std::string& program, Options options,
                Handlers handlers)
      : loop_(loop),
        runner_(std::move(runner)),
        command_(std::string(print_marker) + base::shell_quote(program)),
        options_(std::move(options)),
        listener_(std::move(handlers)),
        timer_(loop) {
    if (options_.connect_timeout > 0ms) timeout_ = options_.connect_timeout;
    timer_.soon([this] { read_config(); });
  }

  void send(Bytes bytes) override {
    if (started_ && inner_) return inner_->send(std::move(bytes));
    if (!started_ && !finished_) held_.push_back(std::move(bytes));
  }

  std::size_t unsent() const override { return inner_ ? inner_->unsent() : 0; }

  void finish_sending() override {
    finished_ = true;
    if (started_ && inner_) inner_->finish_sending();
  }

 private:
  void read_config() {
    // A site's own ssh program may be a wrapper that knows no -G.
    if (!options_.ssh_program.empty() && options_.ssh != SshKind::libssh2) {
      return use_program(fmt::format("the ssh program is set to '{}'", options_.ssh_program));
    }
    limit(std::max(timeout_, default_timeout), "reading ssh_config and known_hosts");
    inner_ = start_child(loop_, ssh_command(options_, {"-G"}, runner_), OnDrop::kill, "",
                         {.output = [this](auto bytes) { keep_tail(output_, bytes); },
                          .errors = [this](auto bytes) { keep_tail(errors_, bytes); },
                          .closed = [this](const auto& closed) { config_read(closed); }});
    inner_->finish_sending();
  }

  void config_read(const Closed& closed) {
    inner_.reset();
    have_program_ = closed.opened;
    if (have_program_ && closed.status != 0) {
      return give_up("ssh cannot read its settings: " + last_lines(errors_ + closed.reason));
    }
    // libssh2 goes on without `ssh -G` only if ssh is not installed and no ssh option was given.
    // Otherwise those options, or ssh_config, would be silently ignored.
    if (!have_program_ && (options_.ssh == SshKind::openssh || !options_.ssh_options.empty() ||
                           !options_.ssh_program.empty() ||
                           !closed.reason.ends_with(std::generic_category().message(ENOENT)))) {
      return give_up(closed.reason);
    }
    auto config = have_program_ ? SshConfig(output_) : SshConfig::built_in(runner_, options_);
    const std::chrono::seconds configured{std::atoi(config.value("connecttimeout").c_str())};
    if (options_.connect_timeout == 0ms && configured > 0s) timeout_ = configured;
    if (options_.ssh == SshKind::openssh) return use_program("--ssh says so");

    // The planner may still be hashing names when the program exits.
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
    const auto plan = std::make_shared<Plan>();
    try {
      planner_ = run_off_loop(
          loop_, [plan, config = std::move(config)] { *plan = make_plan(config); },
          [this, plan](const std::string& error) {
            plan_ = std::move(*plan);
            if (!error.empty()) plan_.obstacle = error;
            choose();
          });
    } catch (const base::Error& error) {
      give_up(error.what());
    }
  }

  bool may_use_program() const { return have_program_ && options_.ssh == SshKind::automatic; }

  void choose() {
    planner_.close();
    const auto& doubt = plan_.obstacle.empty() ? plan_.preference : plan_.obstacle;
    if (may_use_program() && !doubt.empty()) return use_program(doubt);
    if (!plan_.obstacle.empty()) {
      return give_up(fmt::format("libssh2 cannot connect, because {}; {}", plan_.obstacle,
                                 have_program_ ? "use --ssh auto" : "install the OpenSSH client"));
    }
    if (!plan_.failure.empty()) return give_up(plan_.failure);
    plan_.ssh_can_take_over = may_use_program();
    const auto* why = may_use_program() ? "nothing here needs the ssh program"
                      : have_program_   ? "--ssh says so"
                                        : "there is no ssh program";
    if (listener_.chosen(fmt::format("libssh2, because {}", why))) try_once();
  }

  void use_program(const std::string& why) {
    with_program_ = true;
    if (listener_.chosen("the ssh program, because " + why)) try_once();
  }

  void try_once() {
    if (tries_++ == 0) first_try_ = std::chrono::steady_clock::now();
    output_.clear();
    errors_.clear();
    limit(5 * timeout_, "the login");
    Handlers handlers{.output = [this](auto bytes) { on_output(bytes); },
                      .errors = [this](auto bytes) { on_errors(bytes); },
                      .closed = [this](const auto& closed) { on_closed(closed); }};
    if (with_program_) {
      const auto seconds = std::chrono::ceil<std::chrono::seconds>(timeout_).count();
      auto argv = ssh_command(options_, {fmt::format("-oConnectTimeout={}", seconds)}, runner_);
      // The first value of a setting wins.
      if (verbose_) argv.insert(argv.begin() + 1, "-oLogLevel=VERBOSE");
      if (keys_refused_) argv.insert(argv.begin() + 1, "-oPubkeyAuthentication=no");
      argv.push_back(command_);
      inner_ = start_child(loop_, std::move(argv), OnDrop::kill, "", std::move(handlers));
    } else {
      inner_ = start_libssh2(loop_, plan_, timeout_, command_, std::move(handlers),
                             [this](const auto& failure) { on_failure(failure); });
    }
  }

  void on_output(std::string_view bytes) {
    if (started_) return static_cast<void>(listener_.output(bytes));
    keep_tail(output_, bytes);
    const auto at = output_.find(marker);
    if (at == output_.npos) return;
    started_ = true;
    timer_.cancel();
    plan_ = {};
    for (auto& held : std::exchange(held_, {})) inner_->send(std::move(held));
    if (finished_) inner_->finish_sending();
    // The two streams race, so what came on standard error may be the command's.
    const auto errors = errors_;
    const auto rest = std::exchange(output_, {}).substr(at + marker.size());
    if (!errors.empty() && !listener_.errors(errors)) return;
    if (!rest.empty()) listener_.output(rest);
  }

  void on_errors(std::string_view bytes) {
    const auto text = verbose_ ? without_verbose_lines(bytes) : std::string(bytes);
    keep_tail(errors_, text);
    if (started_ && !text.empty()) listener_.errors(text);
  }

  void on_closed(Closed closed) {
    // ssh exits with 255 for its own errors, and also when the command dies of a signal.
    const bool ssh_failed = with_program_ && closed.status == 255;
    if (started_) {
      if (ssh_failed) {
        const auto words = last_lines(errors_);
        closed.status.reset();
        closed.reason = "the connection was lost" + (words.empty() ? "" : ": " + words);
      }
      return end(closed);
    }
    if (ssh_failed) return on_failure(diagnose_ssh(errors_, runner_));
    if (!closed.reason.empty()) return give_up(closed.reason);
    give_up(fmt::format("the login shell ended with status {} and ran no command{}",
                        closed.status.value_or(-1), quoted_output()));
  }

  void on_failure(const Failure& failure) {
    inner_.reset();
    keys_refused_ = keys_refused_ || failure.next == Next::use_gssapi;
    if ((failure.next == Next::use_program || failure.next == Next::use_gssapi) &&
        may_use_program()) {
      return use_program("libssh2 failed: " + failure.reason);
    }
    if (failure.next == Next::try_verbosely && !std::exchange(verbose_, true)) return try_once();
    const bool in_time = std::chrono::steady_clock::now() - first_try_ < 4 * timeout_;
    if (failure.next != Next::try_again || tries_ >= max_tries || !in_time) {
      return give_up(failure.reason);
    }
    // Random, so that logins that were dropped together do not come back together.
    std::random_device entropy;
    const int longest = std::min(100 << tries_, 3000);
    const base::Millis pause{std::uniform_int_distribution(longest / 4, longest)(entropy)};
    timer_.after(pause, [this] { try_once(); });
  }

  void limit(base::Millis timeout, std::string_view phase) {
    timer_.after(timeout, [this, timeout, phase] {
      give_up(fmt::format("{} timed out after {}{}", phase, base::format_duration(timeout),
                          tries_ > 0 ? quoted_output() : ""));
    });
  }

  std::string quoted_output() const {
    const auto words = last_lines(output_ + "\n" + errors_);
    return words.empty() ? "" : ": " + words;
  }

  void give_up(std::string reason) { end({.reason = std::move(reason)}); }

  void end(const Closed& closed) {
    inner_.reset();
    planner_.close();
    timer_.cancel();
    listener_.closed(closed);
  }

  Loop& loop_;
  std::string runner_, command_;
  Options options_;
  Listener listener_;
  Timer timer_;  // the deadline of a try, or the pause before the next
  base::Millis timeout_ = default_timeout;

  Watch planner_;
  Plan plan_;
  bool have_program_ = true, with_program_ = false;
  bool verbose_ = false, keys_refused_ = false;  // how the program is run
  int tries_ = 0;
  std::chrono::steady_clock::time_point first_try_;

  std::unique_ptr<Connection> inner_;
  std::string output_, errors_;  // the ends of this try's streams
  std::vector<Bytes> held_;
  bool started_ = false, finished_ = false;
};

}  // namespace

std::unique_ptr<Connection> start_ssh(Loop& loop, const std::string& runner,
                                      const std::string& program, const Options& options,
                                      Handlers handlers) {
  return std::make_unique<SshConnection>(loop, runner, program, options, std::move(handlers));
}

}  // namespace clushible::connection
