#include "clushible/journal/summary.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access.hpp"
#include "clushible/base/error.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/file.hpp"
#include "wire.hpp"

namespace clushible::journal {

void fields(events::Is<HostSummary> auto& it, auto&& visit) {
  visit("name", it.name);
  visit("state", it.state);
  visit("milliseconds", it.milliseconds);
  visit("changed", it.changed);
  visit("cause", it.cause);
}

// The hosts are a record of their own, which listing does not read.
void fields(events::Is<Summary> auto& it, auto&& visit) {
  visit("run", it.run);
  for (auto& count : it.counts) visit("count", count);
  visit("milliseconds", it.milliseconds);
  visit("ended", it.ended);
  visit("exit", it.exit);
  visit("results_per_host", it.results_per_host);
}

namespace {

namespace fs = std::filesystem;

// The first line of a summary: its format, and the size of its journal.
std::string summary_header(off_t journal_bytes) {
  return fmt::format("clushible summary 1 {}\n", journal_bytes);
}

Summary summary_of(const state::RunState& state) {
  Summary summary{.run = state.run(),
                  .counts = state.counts(),
                  .milliseconds = state.elapsed().count(),
                  .ended = state.ended(),
                  .exit = state.exit_status(),
                  .results_per_host = state.results_per_host()};
  summary.run.bystanders.clear();
  auto names = std::exchange(summary.run.targets, {});
  for (events::HostId id = 0; id < names.size(); ++id) {
    const auto& host = state.hosts()[id];
    const auto task = state.stopped_at(host);
    summary.hosts.push_back({std::move(names[id]), host.state, host.duration().count(),
                             host.counters.changed,
                             base::abridged(task ? state.tasks()[*task].name : host.reason, 200)});
  }
  return summary;
}

void save(const fs::path& journal, const Summary& summary, const struct stat& source) {
  auto bytes = summary_header(source.st_size);
  wire::Output output(bytes);
  const auto add_record = [&](const auto& value) {
    const auto start = output.begin_record();
    output.put(value);
    output.end_record(start);
  };
  add_record(summary);
  add_record(summary.hosts);
  // Written in place, never through a link: a part of a summary fails its checksum.
  const auto path = summary_path(journal);
  ::unlink(path.c_str());
  const sys::Descriptor file(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) return;
  if ((source.st_mode & S_IRGRP) != 0) share_file(file.get(), source.st_gid);
  sys::write_all(file.get(), bytes);
}

bool get_record(wire::Input& input, auto& value) {
  std::string_view payload;
  return input.record(payload) == wire::Input::Record::whole && wire::Input(payload).get(value);
}

}  // namespace

fs::path summary_path(fs::path journal) {
  return journal.replace_extension(".summary");
}

void save_summary(const fs::path& journal, const state::RunState& state) {
  struct stat about {};
  if (::stat(journal.c_str(), &about) == 0) save(journal, summary_of(state), about);
}

std::optional<Summary> saved_summary(const fs::path& journal, Depth depth) {
  const sys::Descriptor file(
      ::open(summary_path(journal).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat source {};
  struct stat own {};
  if (::stat(journal.c_str(), &source) != 0 || ::fstat(file.get(), &own) != 0 ||
      own.st_uid != source.st_uid) {
    return std::nullopt;
  }
  const auto first_line = summary_header(source.st_size);
  const auto parse = [&](std::size_t size) -> std::optional<Summary> {
    std::string bytes(std::min(size, sys::default_read_limit), '\0');
    if (::pread(file.get(), bytes.data(), bytes.size(), 0) < 0) return std::nullopt;
    if (!bytes.starts_with(first_line)) return std::nullopt;
    wire::Input input(std::string_view(bytes).substr(first_line.size()));
    Summary summary;
    if (!get_record(input, summary)) return std::nullopt;
    if (depth == Depth::hosts && !get_record(input, summary.hosts)) return std::nullopt;
    return summary;
  };
  constexpr std::size_t usual_size = 4096;
  auto summary = depth == Depth::run ? parse(usual_size) : std::nullopt;
  return summary ? summary : parse(static_cast<std::size_t>(own.st_size));
}

Summary summarize(const fs::path& journal, Depth depth) {
  if (auto saved = saved_summary(journal, depth)) return std::move(*saved);
  struct stat about {};
  const bool ours = ::stat(journal.c_str(), &about) == 0 && about.st_uid == ::geteuid();
  const auto [state, live] = replay(journal);
  auto summary = summary_of(state);
  summary.live = live;
  if (ours && !live) save(journal, summary, about);
  if (depth == Depth::run) summary.hosts = {};
  return summary;
}

}  // namespace clushible::journal
