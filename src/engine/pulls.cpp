#include "pulls.hpp"

#include <algorithm>

namespace clushible::engine {
namespace {

constexpr std::size_t most_kept_pulls = 64;
constexpr std::string_view piece_key = "piece/";

}  // namespace

// Makes room for a pull with this key.
void Pulls::forget_answered(const std::string& key) {
  const bool is_full = pulls_.size() >= most_kept_pulls;
  std::erase_if(pulls_, [&](const auto& entry) {
    const Pull& pull = entry.second;
    const bool is_outdated =
        pull.key.starts_with(piece_key) || (pull.key != key && !key.starts_with(piece_key));
    return pull.missing == 0 && (is_full || is_outdated);
  });
}

void Pulls::request(RunnerId runner, const protocol::Request& request, const Attempts& live) {
  auto found = std::ranges::find_if(pulls_, [&](const auto& entry) {
    return entry.second.key == request.key && entry.second.question == request.text;
  });
  if (found == pulls_.end()) {
    forget_answered(request.key);
    found = pulls_.emplace(next_++, Pull{request.key, request.text}).first;
    for (const auto& [attempt, owner] : live) {
      if (request.key.starts_with(piece_key) &&
          request.key.substr(piece_key.size()) != std::to_string(attempt)) {
        continue;
      }
      found->second.parcels[attempt];
      ++found->second.missing;
      roster_.send(owner, protocol::encode_query(attempt, found->first, request.text));
    }
  }
  found->second.askers.emplace_back(runner, request.id);
  reply_if_whole(found->second);
}

void Pulls::answer(model::AttemptId attempt, protocol::Answer answer) {
  const auto pull = pulls_.find(answer.id);
  if (pull == pulls_.end()) return;
  const auto parcel = pull->second.parcels.find(attempt);
  if (parcel == pull->second.parcels.end() || parcel->second) return;
  parcel->second = std::move(answer.parcel);
  --pull->second.missing;
  reply_if_whole(pull->second);
}

void Pulls::excuse(model::AttemptId attempt) {
  for (const auto& [id, pull] : pulls_) answer(attempt, {id, ""});
}

void Pulls::lose(RunnerId runner) {
  for (auto& [id, pull] : pulls_) {
    std::erase_if(pull.askers, [&](const auto& asker) { return asker.first == runner; });
  }
}

void Pulls::reply_if_whole(Pull& pull) {
  if (pull.missing > 0 || pull.askers.empty()) return;
  std::vector<std::string> parcels;
  for (const auto& [attempt, parcel] : pull.parcels) {
    if (parcel && !parcel->empty()) parcels.push_back(*parcel);
  }
  const protocol::Reply reply = std::move(parcels);
  for (const auto& [runner, id] : std::exchange(pull.askers, {})) {
    roster_.send(runner, protocol::encode_reply(id, reply));
  }
}

}  // namespace clushible::engine
