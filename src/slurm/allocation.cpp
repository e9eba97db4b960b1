#include "clushible/slurm/allocation.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/sys/environment.hpp"

namespace clushible::slurm {
namespace {

using Steady = std::chrono::steady_clock;

// The job lives as long as our end of salloc's standard input. At end of file the job's command
// exits, and the background subshell sends SIGHUP, which cancels a request that is still queued.
constexpr const char* watched_salloc =
    R"(exec 3<&0; (read -r _ <&3; kill -HUP 0) >/dev/null 2>&1 & exec salloc "$@" 3<&-)";
constexpr const char* hold_job =
    R"(echo "granted $SLURM_JOB_ID $SLURM_JOB_NODELIST"; read -r _; exit 0)";

sys::Command salloc_command(const Options& options) {
  std::vector<std::string> argv{"/bin/sh",
                                "-c",
                                watched_salloc,
                                "salloc",
                                "--job-name=clushible",
                                "--no-bell",
                                "--no-kill",
                                "--partition=" + options.partition,
                                fmt::format("--nodes={}", options.nodes)};
  // Left to itself Slurm grants one core of each node.
  const bool sized = std::ranges::any_of(options.options, [](const std::string& word) {
    return word.starts_with("-c") || word.starts_with("--cpus-per-task");
  });
  if (!sized) argv.emplace_back("--exclusive");
  argv.insert(argv.end(), options.options.begin(), options.options.end());
  argv.insert(argv.end(), {"/bin/sh", "-c", hold_job});
  return {argv};
}

}  // namespace

Allocation::Allocation(const Options& options) {
  if (!options.partition.empty()) {
    try {
      request(options);
    } catch (...) {
      release();
      throw;
    }
    return;
  }
  job_ = sys::variable("SLURM_JOB_ID");
  const auto nodes = sys::variable("SLURM_JOB_NODELIST");
  if (job_.empty() || nodes.empty()) {
    throw base::Error(
        "--slurm finds no job here; run under salloc or sbatch, or name a "
        "--slurm-partition");
  }
  runners_ = nodeset::parse(nodes);
}

void Allocation::request(const Options& options) {
  if (options.nodes == 0) throw base::Error("--slurm-nodes must be at least 1");
  const auto deadline = Steady::now() + options.wait;
  salloc_ = sys::spawn(salloc_command(options));
  std::string output;
  std::string errors;
  while (output.find('\n', output.find("granted ")) == std::string::npos) {
    if (!salloc_.output && !salloc_.errors) {
      throw base::Error("Slurm gave no runners from partition '{}':\n{}", options.partition,
                        base::trim(errors));
    }
    if (options.wait.count() > 0 && Steady::now() > deadline) {
      throw base::Error(
          "Slurm did not grant {} of partition '{}' within {}; ask for fewer, or "
          "raise --slurm-wait\n{}",
          base::counted(options.nodes, "node"), options.partition,
          base::format_duration(options.wait), base::trim(errors));
    }
    std::array<pollfd, 2> waits{
        {{salloc_.output.get(), POLLIN, 0}, {salloc_.errors.get(), POLLIN, 0}}};
    ::poll(waits.data(), waits.size(), 200);
    if (waits[0].revents != 0) sys::read_some(salloc_.output, output);
    if (waits[1].revents != 0) sys::read_some(salloc_.errors, errors);
  }
  const auto granted = std::string_view(output).substr(output.find("granted "));
  const auto words = base::split(granted.substr(0, granted.find('\n')), ' ');
  job_ = words.at(1);
  runners_ = nodeset::parse(words.at(2));
}

void Allocation::release() {
  if (salloc_.pid < 0) return;
  salloc_.input.close();
  // If slurmctld is slow to answer, salloc finishes by itself after we are gone.
  const auto deadline = Steady::now() + std::chrono::seconds(15);
  while (::waitpid(salloc_.pid, nullptr, WNOHANG) == 0 && Steady::now() < deadline) {
    std::this_thread::sleep_for(base::Millis(10));
  }
  salloc_.pid = -1;
}

std::vector<std::string> Allocation::launch_command() const {
  return {"srun",      "--jobid=" + job_,      "--nodelist={runner}",
          "--nodes=1", "--ntasks=1",           "--overlap",
          "--whole",   "--cpu-bind=none",      "--mpi=none",
          "--chdir=/", "--job-name=clushible", "--unbuffered",
          "--quiet"};
}

}  // namespace clushible::slurm
