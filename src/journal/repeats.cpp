#include "clushible/journal/repeats.hpp"

#include "clushible/base/digest.hpp"
#include "clushible/model/stencil.hpp"
#include "wire.hpp"

namespace clushible::journal {
namespace {

constexpr std::size_t shortest_shared = 64;
// Equal results come close together, so each side starts afresh when it has this much.
constexpr std::size_t most_offsets = 16'384;
constexpr std::size_t most_stencil_bytes = std::size_t{4} << 20;

void keep_targets(const model::Event& event, std::vector<std::string>& targets) {
  const auto* run = std::get_if<model::RunStarted>(&event.what);
  if (run != nullptr && targets.empty()) targets = run->targets;
}

}  // namespace

std::optional<Repeat> RepeatFinder::find(const model::TaskFinished& result, std::uint64_t offset) {
  if (result.host >= targets_.size() || text_bytes(result.detail) < shortest_shared) return {};
  auto stencil = stencil_of(result.detail, targets_[result.host]);
  if (!stencil) return {};
  std::string bytes;
  wire::Output(bytes).put(stencil->detail);
  if (offsets_.size() == most_offsets) offsets_.clear();
  const auto [first, is_new] =
      offsets_.try_emplace({base::digest(bytes), std::hash<std::string>()(bytes)}, offset);
  if (is_new) return {};
  return Repeat{first->second, std::move(stencil->values)};
}

void RepeatFinder::encode(const model::Event& event, std::uint64_t offset, std::string& bytes) {
  keep_targets(event, targets_);
  const auto* result = std::get_if<model::TaskFinished>(&event.what);
  const auto repeat = result != nullptr ? find(*result, offset) : std::nullopt;
  if (!repeat) return journal::encode(event, bytes);
  const model::TaskFinished bare{
      result->host, result->task, result->outcome, {.shown_name = result->detail.shown_name}};
  journal::encode({event.at, bare}, bytes, &*repeat);
}

void RepeatFiller::see(const model::Event& event) {
  keep_targets(event, targets_);
}

bool RepeatFiller::fill(model::TaskFinished& result, const Repeat& repeat, const Fetch& fetch) {
  if (result.host >= targets_.size()) return false;
  auto known = stencils_.find(repeat.offset);
  if (known == stencils_.end()) {
    const auto first = fetch(repeat.offset);
    if (!first || first->host >= targets_.size()) return false;
    auto stencil = stencil_of(first->detail, targets_[first->host]);
    if (!stencil) return false;
    if (bytes_ > most_stencil_bytes) {
      stencils_.clear();
      bytes_ = 0;
    }
    bytes_ += text_bytes(stencil->detail) + sizeof(model::Detail);
    known = stencils_.emplace(repeat.offset, std::move(stencil->detail)).first;
  }
  auto detail = model::filled(known->second, targets_[result.host], repeat.values);
  if (!detail) return false;
  detail->shown_name = std::move(result.detail.shown_name);
  result.detail = std::move(*detail);
  return true;
}

}  // namespace clushible::journal
