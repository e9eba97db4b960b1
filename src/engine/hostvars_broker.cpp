#include "hostvars_broker.hpp"

#include <algorithm>

namespace clushible::engine {
namespace {

constexpr std::size_t max_cached_queries = 64;
constexpr std::string_view piece_key = "piece/";

}  // namespace

// Evicts answered queries: those of an earlier meeting, pieces, and all if the cache is full.
void HostvarsBroker::forget_answered(const std::string& key) {
  const bool is_full = queries_.size() >= max_cached_queries;
  std::erase_if(queries_, [&](const auto& entry) {
    const Query& query = entry.second;
    const bool is_outdated =
        query.key.starts_with(piece_key) || (query.key != key && !key.starts_with(piece_key));
    return query.missing == 0 && (is_full || is_outdated);
  });
}

void HostvarsBroker::request(RunnerId runner, const protocol::Request& request,
                             const Attempts& live) {
  auto found = std::ranges::find_if(queries_, [&](const auto& entry) {
    return entry.second.key == request.key && entry.second.question == request.text;
  });
  if (found == queries_.end()) {
    forget_answered(request.key);
    found = queries_.emplace(next_++, Query{request.key, request.text}).first;
    for (const auto& [attempt, owner] : live) {
      if (request.key.starts_with(piece_key) &&
          request.key.substr(piece_key.size()) != std::to_string(attempt)) {
        continue;
      }
      found->second.parcels[attempt];
      ++found->second.missing;
      send_(owner, protocol::encode_query(attempt, found->first, request.text));
    }
  }
  found->second.askers.emplace_back(runner, request.id);
  reply_if_whole(found->second);
}

void HostvarsBroker::answer(events::AttemptId attempt, protocol::Answer answer) {
  const auto query = queries_.find(answer.id);
  if (query == queries_.end()) return;
  const auto parcel = query->second.parcels.find(attempt);
  if (parcel == query->second.parcels.end() || parcel->second) return;
  parcel->second = std::move(answer.parcel);
  --query->second.missing;
  reply_if_whole(query->second);
}

void HostvarsBroker::end_attempt(events::AttemptId attempt) {
  for (const auto& [id, query] : queries_) answer(attempt, {id, ""});
}

void HostvarsBroker::lose(RunnerId runner) {
  for (auto& [id, query] : queries_) {
    std::erase_if(query.askers, [&](const auto& asker) { return asker.first == runner; });
  }
}

void HostvarsBroker::reply_if_whole(Query& query) {
  if (query.missing > 0 || query.askers.empty()) return;
  std::vector<std::string> parcels;
  for (const auto& [attempt, parcel] : query.parcels) {
    if (parcel && !parcel->empty()) parcels.push_back(*parcel);
  }
  const protocol::Reply reply = std::move(parcels);
  for (const auto& [runner, id] : std::exchange(query.askers, {})) {
    send_(runner, protocol::encode_reply(id, reply));
  }
}

}  // namespace clushible::engine
