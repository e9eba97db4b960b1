#include "clushible/journal/reader.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "clushible/base/error.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::journal {
namespace {

// Not blocking, in case the name is a pipe's.
sys::Descriptor open_journal(const std::filesystem::path& path) {
  return sys::Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::optional<events::TaskFinished> result_at(int file, std::uint64_t offset) {
  std::optional<events::TaskFinished> found;
  const Sink keep = [&](const events::Event& event) {
    if (const auto* result = std::get_if<events::TaskFinished>(&event.what)) found = *result;
  };
  for (std::string bytes(4096, '\0');; bytes.resize(bytes.size() * 4)) {
    const auto got = ::pread(file, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (got <= 0) return found;
    const auto size = static_cast<std::size_t>(got);
    const auto done = decode({bytes.data(), size}, keep, 1);
    if (done.bytes > 0 || done.damaged || size < bytes.size()) return found;
  }
}

}  // namespace

void Reader::read(const Sink& sink, std::size_t most) {
  const auto failure = [&] {
    return base::Error("cannot read '{}': {}", path_.string(), sys::last_error());
  };
  // An NFS client looks for new data only when a file is opened.
  const auto file = open_journal(path_);
  if (!file) throw failure();

  std::string bytes;  // from `offset_` on
  const auto read_more = [&] {
    constexpr std::size_t chunk = std::size_t{64} << 10;
    const auto had = bytes.size();
    bytes.resize(had + chunk);
    const auto got = ::pread(file.get(), &bytes[had], chunk, offset_ + static_cast<off_t>(had));
    if (got < 0) throw failure();
    bytes.resize(had + static_cast<std::size_t>(got));
    return got > 0;
  };
  const auto pass = [&](std::size_t count) {
    bytes.erase(0, count);
    offset_ += static_cast<off_t>(count);
  };
  const Sink counting = [&](const events::Event& event) {
    --most;
    repeats_.see(event);
    sink(event);
  };
  const Filler filler = [&](events::TaskFinished& result, const Repeat& repeat) {
    return repeats_.fill(result, repeat,
                         [&](auto offset) { return result_at(file.get(), offset); });
  };

  damaged_ = false;
  while (most > 0 && !damaged_ && read_more()) {
    if (offset_ == 0) {
      if (!has_header(bytes, path_.string())) continue;
      pass(header.size());
    }
    const auto done = decode(bytes, counting, most, filler);
    pass(done.bytes);
    damaged_ = done.damaged;
  }
}

bool in_progress(const std::filesystem::path& journal) {
  const auto file = open_journal(journal);
  struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  return file && ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::optional<events::RunStarted> read_start(const std::filesystem::path& journal) {
  std::optional<events::RunStarted> start;
  const auto keep = [&](const events::Event& event) {
    if (const auto* run = std::get_if<events::RunStarted>(&event.what)) start = *run;
  };
  Reader(journal).read(keep, 1);
  return start;
}

Recorded replay(const std::filesystem::path& journal) {
  Recorded run{.live = in_progress(journal)};
  Reader reader(journal);
  reader.read([&](const events::Event& event) { run.state.apply(event); });
  if (!run.state.started()) {
    throw base::Error("'{}' ends before its first event: the run left no record", journal.string());
  }
  run.live = run.live && !run.state.ended();
  if (reader.damaged() && !run.live) {
    const auto text =
        fmt::format("the journal is damaged at byte {}; later events are missing", reader.offset());
    run.state.apply({.what = events::Notice{true, text}});
  }
  return run;
}

}  // namespace clushible::journal
