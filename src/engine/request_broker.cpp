#include "request_broker.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/environment.hpp"
#include "clushible/sys/file.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::engine {
namespace {

using Kind = protocol::Request::Kind;

constexpr std::size_t max_question_bytes = std::size_t{16} << 20;  // for one runner
constexpr base::Millis vault_script_timeout{60'000};

std::string topic_of(Kind kind, std::string_view key = {}) {
  return fmt::format("{} {}", static_cast<int>(kind), key);
}

std::string vault_password(const runner::Options& options) {
  std::string name = options.vault_password_file;
  if (const auto home = sys::variable("HOME"); !home.empty() && name.starts_with("~/")) {
    name.replace(0, 1, home);
  }
  const auto path = std::filesystem::path(options.project_dir) / name;
  if (::access(path.c_str(), X_OK) != 0) return sys::read_file(path);
  const auto done = sys::run({{path}, {}, {}}, vault_script_timeout);
  if (done.status != 0) throw base::Error("'{}' ended with status {}", path.string(), done.status);
  return done.output;
}

protocol::Reply vault_reply(const runner::Options& options) {
  try {
    return std::vector<std::string>{std::string(base::trim(vault_password(options))), ""};
  } catch (const base::Error& error) {
    return std::vector<std::string>{
        "", fmt::format("neither the runner nor the controller has the vault password file: {}",
                        error.what())};
  }
}

}  // namespace

void RequestBroker::request(RunnerId runner, const protocol::Request& request) {
  spent_[runner] += 256 + request.key.size() + request.text.size();
  if (spent_[runner] > max_question_bytes) {
    return pool_.drop(runner, {"it floods the controller with questions", false, true});
  }
  if (request.kind == Kind::recall) {
    const auto agreed = topics_.find(topic_of(Kind::agree, request.key));
    const auto reply = agreed != topics_.end() ? agreed->second.reply : std::nullopt;
    return pool_.send(runner, protocol::encode_reply(request.id, reply.value_or(nullptr)));
  }
  const std::string name = topic_of(request.kind, request.key);
  const bool is_new = !topics_.contains(name);
  Topic& topic = topics_[name];
  topic.askers.push_back({runner, request.id});
  if (topic.reply) {
    settle(name, *topic.reply);
  } else if (request.kind == Kind::inventory) {
    choose_reader();
  } else if (request.kind == Kind::terminal) {
    settle(name, has_terminal());
  } else if (request.kind == Kind::vault) {
    settle(name, vault_reply(options_));
  } else if (request.kind == Kind::agree) {
    settle(name, request.text);
  } else if (is_new) {
    unasked_.push_back(request);
    poll();
  }
}

void RequestBroker::copy_answers(const RequestBroker& other) {
  for (const auto& [name, topic] : other.topics_) {
    if (topic.reply) topics_[name].reply = topic.reply;
  }
}

void RequestBroker::settle(const std::string& topic, protocol::Reply reply) {
  for (const Asker& asker : std::exchange(topics_[topic].askers, {})) {
    pool_.send(asker.runner, protocol::encode_reply(asker.id, reply));
  }
  topics_[topic].reply = std::move(reply);
}

// The home runner reads it. A source may hang on one runner only, such as one that cannot reach a
// database. So after each timeout, one more runner is asked to read it.
void RequestBroker::choose_reader() {
  auto& askers = topics_[topic_of(Kind::inventory)].askers;
  if (askers.empty() || (!readers_.empty() && pool_.now() < next_reader_at_)) return;
  const auto home =
      std::ranges::find_if(askers, [&](const Asker& asker) { return pool_.is_home(asker.runner); });
  if (!first_asked_at_) first_asked_at_ = pool_.now();
  if (home != askers.end()) {
    std::swap(*home, askers.back());
  } else if (readers_.empty() && pool_.home() && pool_.now() < *first_asked_at_ + pool_.timeout()) {
    return;
  }
  if (!readers_.empty()) {
    client_.inform(fmt::format("runner {}: reading the inventory too, since {} has not finished",
                               pool_[askers.back().runner].name, pool_[*readers_.begin()].name));
  }
  readers_.insert(askers.back().runner);
  next_reader_at_ = pool_.now() + pool_.timeout() * std::ssize(readers_);
  pool_.send(askers.back().runner, protocol::encode_reply(askers.back().id, nullptr));
  askers.pop_back();
}

void RequestBroker::snapshot(RunnerId runner, std::string parcel) {
  if (!readers_.contains(runner)) return;
  settle(topic_of(Kind::inventory), std::move(parcel));
  for (const RunnerId other : std::exchange(readers_, {runner})) {
    if (other != runner) {
      lose(other);
      pool_.restart(other);
    }
  }
}

void RequestBroker::lose(RunnerId runner) {
  for (auto& [name, topic] : topics_) {
    std::erase_if(topic.askers, [&](const Asker& asker) { return asker.runner == runner; });
  }
  if (!topics_[topic_of(Kind::inventory)].reply) readers_.erase(runner);
}

void RequestBroker::poll() {
  choose_reader();
  while (!unasked_.empty()) {
    const protocol::Request& request = unasked_.front();
    if (!prompt_) {
      client_.asking(true);
      prompt_.emplace(request.text, request.echo, request.piped);
    }
    if (!prompt_->poll()) return;
    const std::optional<std::string> answer = prompt_->answer();
    settle(topic_of(Kind::ask, request.key), answer ? protocol::Reply(*answer) : nullptr);
    prompt_.reset();
    unasked_.pop_front();
    client_.asking(false);
  }
}

void RequestBroker::withdraw_prompts() {
  prompt_.reset();
  unasked_.clear();
}

}  // namespace clushible::engine
