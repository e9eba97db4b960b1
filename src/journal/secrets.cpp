#include "clushible/journal/secrets.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clushible/base/error.hpp"
#include "clushible/journal/store.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/file.hpp"
#include "wire.hpp"

namespace clushible::journal {
namespace {

constexpr std::string_view secrets_header = "clushible secrets 1\n";

}  // namespace

std::filesystem::path secrets_path(std::filesystem::path journal) {
  return journal.replace_extension(".secrets");
}

bool save_secrets(const std::filesystem::path& journal, const events::Repeatable& whole) {
  std::string bytes(secrets_header);
  wire::Output output(bytes);
  const auto start = output.begin_record();
  output.put(whole);
  output.end_record(start);
  const sys::Descriptor file(::open(secrets_path(journal).c_str(),
                                    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  return file && sys::write_all(file.get(), bytes) && ::fdatasync(file.get()) == 0;
}

void restore_secrets(const std::filesystem::path& journal, events::RunStarted& run) {
  if (!run.withholds) return;
  const auto path = secrets_path(journal);
  const bool is_ours = trusted(path) && ::faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) == 0;
  const std::string bytes = is_ours ? sys::read_file(path) : "";
  std::string_view payload;
  events::Repeatable whole;
  if (!bytes.starts_with(secrets_header) ||
      wire::Input(std::string_view(bytes).substr(secrets_header.size())).record(payload) !=
          wire::Input::Record::whole ||
      !wire::Input(payload).get(whole)) {
    throw base::Error(
        "cannot read the variables of run {} from '{}', which only its owner may; run as that "
        "user, or give your own options and take only the hosts, as with -w @last:failed",
        run.id, path.string());
  }
  run.replay = std::move(whole.replay);
  run.options = std::move(whole.options);
  run.environment = std::move(whole.environment);
}

}  // namespace clushible::journal
