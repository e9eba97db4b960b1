#include "clushible/journal/identity.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <random>

#include "clushible/base/clock.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/environment.hpp"

namespace clushible::journal {
namespace {

std::string user_name() {
  if (auto name = sys::variable("SUDO_USER"); !name.empty()) return name;
  const auto* entry = ::getpwuid(::getuid());
  return entry != nullptr ? entry->pw_name : std::to_string(::getuid());
}

bool descends_from_cron() {
  constexpr std::array<std::string_view, 6> daemons{"cron",    "crond", "CRON",
                                                    "anacron", "fcron", "atd"};
  constexpr int deepest = 64;
  auto pid = ::getppid();
  for (int depth = 0; depth < deepest && pid > 0; ++depth) {
    // "PID (NAME) STATE PARENT ...", where NAME can hold anything.
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), line);
    const auto open = line.find('(');
    const auto close = line.rfind(") ");
    if (close == std::string::npos || close + 4 >= line.size()) return false;
    if (std::ranges::count(daemons, line.substr(open + 1, close - open - 1)) > 0) return true;
    pid = static_cast<pid_t>(std::strtol(&line[close + 4], nullptr, 10));
  }
  return false;
}

bool is_unattended() {
  if (const auto said = sys::variable("CLUSHIBLE_UNATTENDED"); !said.empty()) return said != "0";
  if (sys::Descriptor(::open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK))) return false;
  const bool is_service = sys::variable("SYSTEMD_EXEC_PID") == std::to_string(::getpid());
  return is_service || sys::variable("TRIGGER_UNIT").ends_with(".timer") || descends_from_cron();
}

}  // namespace

Person this_person(std::string cluster) {
  return {user_name(), is_unattended(), std::move(cluster)};
}

Person named_person(const std::string& by, std::string cluster) {
  if (by.empty()) return this_person(std::move(cluster));
  const bool is_cron = by == "cron";
  return {is_cron ? "" : by, is_cron, std::move(cluster), true};
}

void identify(events::RunStarted& run, std::int64_t after_ms) {
  run.unix_ms = base::unix_ms_now();
  const std::int64_t order = std::max(run.unix_ms, after_ms + 1);
  run.skew_ms = order - run.unix_ms;
  // The milliseconds keep runs of one second in order; the rest keeps controllers apart.
  run.id = fmt::format("{:%Y%m%d-%H%M%S}-{:03x}{:03x}", fmt::gmtime(order / 1000), order % 1000,
                       std::random_device{}() & 0xfffU);
  run.user = user_name();
  run.unattended = is_unattended();
  utsname machine{};
  ::uname(&machine);
  run.controller = machine.nodename;
  run.pid = ::getpid();
}

}  // namespace clushible::journal
