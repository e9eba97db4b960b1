#include "clushible/runner/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/connection/base64.hpp"
#include "clushible/protocol/messages.hpp"
#include "clushible/runner/command.hpp"
#include "clushible/runner/environment.hpp"

namespace clushible::runner {

std::string_view shell_bootstrap();
std::string_view python_bootstrap();
std::string_view python_bundle();

namespace {

constexpr std::size_t kept_errors = 1000;
// The limit of queued bytes, on top of the longest single line, which may hold a whole project.
constexpr std::size_t max_unsent = std::size_t{256} << 20;

double seconds_of(base::Millis span) {
  return std::chrono::duration<double>(span).count();
}

Environment with_ambient(const Options& options) {
  Environment environment = environment_of(options);
  environment.insert(options.ambient.begin(), options.ambient.end());
  return environment;
}

std::string launch_script(const Options& options) {
  return fmt::format(
      "{}\nlaunch {}\n", shell_bootstrap(),
      base::shell_join({options.project_dir, options.playbook_cmd, std::string(python_bootstrap()),
                        std::string(protocol::greeting), std::to_string(python_bundle().size())}));
}

}  // namespace

Session::Session(boost::asio::io_context& loop, const std::string& name,
                 const connection::Options& way, const Options& options, base::Millis lease,
                 Listener listener)
    : listener_(std::move(listener)),
      shipment_(options.shipment),
      unsent_{protocol::encode(protocol::Opening{
          options.project_dir, options.playbook_cmd, options.vault_password_file,
          playbook_arguments(options), seconds_of(lease), seconds_of(options.task_timeout),
          options.accelerate, options.mitogen, options.known_files, options.shipment,
          options.inquiry, with_ambient(options), options.no_limit, options.has_peers,
          options.began})} {
  connection::Handlers handlers{listener_.chosen, [this](std::string_view bytes) { read(bytes); },
                                [this](std::string_view bytes) {
                                  errors_ += bytes;
                                  errors_.erase(
                                      0, errors_.size() - std::min(errors_.size(), kept_errors));
                                },
                                [this](const connection::Closed& closed) { explain(closed); }};
  connection_ = name.empty() ? connection::connect_locally(loop, "/bin/sh", std::move(handlers))
                             : connection::connect(loop, name, "/bin/sh", way, std::move(handlers));
  connection_->send(launch_script(options));
}

void Session::send(connection::Bytes line) {
  longest_sent_ = std::max(longest_sent_, line.size());
  if (connection_->unsent() > max_unsent + longest_sent_) {
    listener_.ended(fmt::format("it has left over {} MB unread", max_unsent >> 20), false);
  } else if (greeted()) {
    connection_->send(std::move(line));
  } else {
    unsent_.push_back(std::move(line));
  }
}

void Session::read(std::string_view bytes) {
  const bool was_greeted = greeted();
  const auto lines = lines_.feed(bytes);
  if (greeted() && !was_greeted) {
    connection_->send(connection::Bytes::of_static(python_bundle()));
    for (auto& line : std::exchange(unsent_, {})) connection_->send(std::move(line));
  }
  for (const std::string_view line : lines) {
    if (shipment_ && line == protocol::archive_request) {
      ship(*std::exchange(shipment_, {}));
    } else {
      listener_.heard(line);
    }
  }
  if (lines_.overflowed()) listener_.ended("it floods the connection", !greeted());
}

void Session::ship(const messages::Shipment& shipment) {
  try {
    send(protocol::encode_archive(connection::to_base64(shipment.archive())));
  } catch (const base::Error& error) {
    listener_.ended(error.what(), true);
  }
}

void Session::explain(const connection::Closed& closed) {
  std::string reason = closed.reason;
  if (reason.empty()) {
    reason = greeted() ? "the connection ended" : "the launcher did not start";
    if (const auto said = base::trim(errors_); !said.empty()) {
      reason += fmt::format(": {}", said);
    } else if (closed.status.value_or(0) != 0) {
      reason += fmt::format(" (status {})", closed.status.value_or(0));
    }
  }
  listener_.ended(reason, !greeted());
}

}  // namespace clushible::runner
