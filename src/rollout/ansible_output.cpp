#include "clushible/rollout/ansible_output.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "clushible/base/text.hpp"
#include "clushible/rollout/reporting.hpp"

namespace clushible::rollout {
namespace {

constexpr std::size_t most_unwritten = std::size_t{64} << 20;

}  // namespace

messages::Terminal terminal_for(const config::Settings& settings) {
  if (!settings.runner.inquiry.as_ansible) return {};
  winsize size{};
  struct stat out {};
  struct stat errors {};
  const bool is_terminal = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  const bool is_joined = ::fstat(STDOUT_FILENO, &out) == 0 &&
                         ::fstat(STDERR_FILENO, &errors) == 0 && out.st_dev == errors.st_dev &&
                         out.st_ino == errors.st_ino;
  return {is_terminal && progress::is_terminal(STDOUT_FILENO), size.ws_col, is_joined};
}

AnsibleOutput::AnsibleOutput(const config::Settings& settings, progress::Display& display)
    : display_(display),
      out_(report_descriptor(settings), most_unwritten),
      errors_(STDERR_FILENO, most_unwritten),
      is_ansible_(settings.runner.inquiry.as_ansible),
      is_quiet_(settings.report.quiet || settings.view.json) {
  if (is_ansible_) out_ = {STDOUT_FILENO, most_unwritten};
}

void AnsibleOutput::add(events::AttemptId attempt, std::string_view runner,
                        std::string_view lines) {
  if (std::exchange(speaker_, attempt) != attempt) {
    out_.add(fmt::format("==> batch {} on {} <==\n", attempt + 1,
                         runner.empty() ? "this machine" : base::one_line(runner)));
  }
  out_.add(base::printable(lines) + (lines.ends_with('\n') ? "" : "\n"));
  out_.offer();
}

bool AnsibleOutput::add(const messages::CallbackOutput& output) {
  progress::NonBlockingWriter& writer = output.is_error ? errors_ : out_;
  if (is_ansible_) {
    writer.add(output.text);
  } else if (!is_quiet_ && !output.text.empty()) {
    display_.print("");  // removes the frame
    writer.add(base::printable(output.text));
  }
  return offer();
}

bool AnsibleOutput::offer() {
  return out_.offer() && errors_.offer();
}

std::string AnsibleOutput::drain() {
  out_.drain();
  errors_.drain();
  return is_ansible_ ? "" : out_.failure();
}

}  // namespace clushible::rollout
