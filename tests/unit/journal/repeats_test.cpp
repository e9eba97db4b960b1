#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include <random>

#include "clushible/folding/stencil.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/journal/writer.hpp"

namespace clushible::journal {
namespace {

// Writes a failure for each host, checks that all come back, and gives the journal's size.
std::uintmax_t size_with_failures(events::HostId hosts) {
  const auto path =
      std::filesystem::temp_directory_path() / fmt::format("repeats-{}.journal", ::getpid());
  events::RunStarted run;
  std::vector<events::Detail> written;
  const std::string output(100'000, 'x');
  for (events::HostId host = 0; host < hosts; ++host) {
    const auto& name = run.targets.emplace_back(fmt::format("node{}", host));
    written.push_back(
        {.message = name + " is full",
         .shown_name = "Probe " + name,
         .result = fmt::format(R"({{"delta":"0:00:{}","stdout":"{} {}"}})", host, name, output)});
  }
  Writer writer(path);
  writer.append({{}, run});
  for (events::HostId host = 0; host < hosts; ++host) {
    writer.append({{}, events::TaskFinished{host, 0, events::Outcome::failed, written[host]}});
  }
  writer.flush();
  std::vector<events::Detail> read;
  Reader(path).read([&](const events::Event& event) {
    if (const auto* result = std::get_if<events::TaskFinished>(&event.what)) {
      read.push_back(result->detail);
    }
  });
  const auto size = std::filesystem::file_size(path);
  std::filesystem::remove(path);
  CHECK(read == written);
  return size;
}

TEST_CASE("equal failures are stored once, and each comes back with its own name and times") {
  CHECK(size_with_failures(250) < size_with_failures(1) + std::uintmax_t{250} * 70);
}

TEST_CASE("filling a stencil gives back every byte") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const std::vector<std::string> pieces{
      R"("start":")", R"(end":")", "ansible-tmp-", "n1", "1", ":", "\"", "n", " "};
  for (int round = 0; round < 2000; ++round) {
    events::Detail detail;
    for (int count = 0; count < 12; ++count) {
      (count % 3 == 0 ? detail.message : detail.result) += pieces[random() % pieces.size()];
    }
    const auto stencil = folding::stencil_of(detail, "n1").value();
    REQUIRE(folding::filled(stencil.detail, "n1", stencil.values) == detail);
  }
  CHECK_FALSE(folding::stencil_of({.message = "\xff"}, "n1"));
  CHECK_FALSE(folding::filled({.message = "\xfe"}, "n1", {}));
}

}  // namespace
}  // namespace clushible::journal
