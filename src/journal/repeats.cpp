#include "clushible/journal/repeats.hpp"

#include "clushible/base/digest.hpp"
#include "clushible/folding/stencil.hpp"
#include "wire.hpp"

namespace clushible::journal {
namespace {

constexpr std::size_t shortest_shared = 64;
// Equal results come close together, so the writer and the reader simply clear their caches at
// these sizes.
constexpr std::size_t max_offsets = 16'384;
constexpr std::size_t max_stencil_bytes = std::size_t{4} << 20;

void keep_targets(const events::Event& event, std::vector<std::string>& targets) {
  const auto* run = std::get_if<events::RunStarted>(&event.what);
  if (run != nullptr && targets.empty()) targets = run->targets;
}

}  // namespace

std::optional<Repeat> RepeatFinder::find(const events::TaskFinished& result, std::uint64_t offset) {
  if (result.host >= targets_.size() || folding::text_bytes(result.detail) < shortest_shared)
    return {};
  auto stencil = folding::stencil_of(result.detail, targets_[result.host]);
  if (!stencil) return {};
  std::string bytes;
  wire::Output(bytes).put(stencil->detail);
  if (offsets_.size() == max_offsets) offsets_.clear();
  const auto [first, is_new] =
      offsets_.try_emplace({base::digest(bytes), std::hash<std::string>()(bytes)}, offset);
  if (is_new) return {};
  return Repeat{first->second, std::move(stencil->values)};
}

void RepeatFinder::encode(const events::Event& event, std::uint64_t offset, std::string& bytes) {
  keep_targets(event, targets_);
  const auto* result = std::get_if<events::TaskFinished>(&event.what);
  const auto repeat = result != nullptr ? find(*result, offset) : std::nullopt;
  if (!repeat) return journal::encode(event, bytes);
  const events::TaskFinished bare{
      result->host, result->task, result->outcome, {.shown_name = result->detail.shown_name}};
  journal::encode({event.at, bare}, bytes, &*repeat);
}

void RepeatFiller::see(const events::Event& event) {
  keep_targets(event, targets_);
}

bool RepeatFiller::fill(events::TaskFinished& result, const Repeat& repeat, const Fetch& fetch) {
  if (result.host >= targets_.size()) return false;
  auto known = stencils_.find(repeat.offset);
  if (known == stencils_.end()) {
    const auto first = fetch(repeat.offset);
    if (!first || first->host >= targets_.size()) return false;
    auto stencil = folding::stencil_of(first->detail, targets_[first->host]);
    if (!stencil) return false;
    if (bytes_ > max_stencil_bytes) {
      stencils_.clear();
      bytes_ = 0;
    }
    bytes_ += folding::text_bytes(stencil->detail) + sizeof(events::Detail);
    known = stencils_.emplace(repeat.offset, std::move(stencil->detail)).first;
  }
  auto detail = folding::filled(known->second, targets_[result.host], repeat.values);
  if (!detail) return false;
  detail->shown_name = std::move(result.detail.shown_name);
  result.detail = std::move(*detail);
  return true;
}

}  // namespace clushible::journal
