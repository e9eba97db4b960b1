#include "session.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "encoding.hpp"

namespace clushible::connection {
namespace {

// As with ssh, a file that cannot be written does not stop the login.
void remember_host_key(const Plan& plan, std::string_view key) {
  const sys::Descriptor file(
      ::open(plan.remember_in.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0644));
  if (!file) return;
  char last = '\n';
  const bool mid_line =
      ::lseek(file.get(), -1, SEEK_END) >= 0 && ::read(file.get(), &last, 1) == 1 && last != '\n';
  const auto line = known_hosts_line(plan.trust.name, key, plan.remember_hashed);
  sys::write_all(file.get(), mid_line ? "\n" + line : line);
}

}  // namespace

// What libssh2 calls.
struct Session::Hooks {
  static Session& self(void** abstract) { return *static_cast<Session*>(*abstract); }

  static ssize_t send(libssh2_socket_t, const void* bytes, size_t size, int, void** abstract) {
    if (self(abstract).closing_) return -ECONNRESET;
    self(abstract).socket_.queue({static_cast<const char*>(bytes), size});
    return static_cast<ssize_t>(size);
  }

  static ssize_t receive(libssh2_socket_t, void* buffer, size_t size, int, void** abstract) {
    if (self(abstract).closing_) return -ECONNRESET;
    return self(abstract).socket_.receive({static_cast<char*>(buffer), size});
  }

  static int sign(LIBSSH2_SESSION*, unsigned char** signature, size_t* size,
                  const unsigned char* data, size_t data_size, void** abstract) {
    auto& session = self(abstract);
    const auto answer = session.agent_->sign(session.credentials_.front().agent_key,
                                             {reinterpret_cast<const char*>(data), data_size});
    if (!answer) return LIBSSH2_ERROR_EAGAIN;
    if (answer->empty()) return LIBSSH2_ERROR_AGENT_PROTOCOL;
    *signature = static_cast<unsigned char*>(std::malloc(answer->size()));  // libssh2 frees it
    if (*signature == nullptr) return LIBSSH2_ERROR_ALLOC;
    std::memcpy(*signature, answer->data(), answer->size());
    *size = answer->size();
    return 0;
  }

  static void install(LIBSSH2_SESSION* session) {
#if LIBSSH2_VERSION_NUM >= 0x010b01
    using Hook = libssh2_cb_generic*;
    constexpr auto set = libssh2_session_callback_set2;
#else
    using Hook = void*;
    constexpr auto set = libssh2_session_callback_set;
#endif
    set(session, LIBSSH2_CALLBACK_SEND, reinterpret_cast<Hook>(&send));
    set(session, LIBSSH2_CALLBACK_RECV, reinterpret_cast<Hook>(&receive));
  }
};

Session::Session(Loop& loop, Plan plan, base::Millis timeout,
                 std::function<void(const std::optional<Failure>&)> done)
    : loop_(loop),
      plan_(std::move(plan)),
      timeout_(timeout),
      done_(std::move(done)),
      socket_(loop),
      deadline_(loop) {
  deadline_.soon([this] { open_agent(); });
}

Session::~Session() {
  if (session_ == nullptr) return;
  if (libssh2_userauth_authenticated(session_) != 0) {
    libssh2_session_disconnect(session_, "done");
    socket_.flush();
  }
  closing_ = true;  // or libssh2 would wait for the server to close the channel
  libssh2_session_free(session_);
}

std::string Session::last_error() const {
  char* message = nullptr;
  libssh2_session_last_error(session_, &message, nullptr, 0);
  return socket_.ended() ? "the server closed the connection" : message;
}

void Session::open_agent() {
  deadline_.after(2 * timeout_, [this] {
    finish(Failure{"asking the SSH agent timed out after " + base::format_duration(2 * timeout_)});
  });
  agent_.emplace(loop_, plan_.agent, [this] { advance(); });
  if (agent_->busy()) return finish(Failure{"the SSH agent is too busy", Next::try_again});
  list_keys();
}

void Session::list_keys() {
  const auto keys = agent_->public_keys();
  if (!keys) return;
  const auto accepted = [&](const auto& key) {
    return key.empty() || list_has(plan_.login_key_types, key_type(key));
  };
  for (const auto& key : *keys) {
    const bool named = std::ranges::count(plan_.identities, key, &Identity::public_key) > 0;
    if (key.empty() || (plan_.identities_only && !named)) continue;
    if (accepted(key)) {
      // Keys that ssh_config names go first, since a server allows only a few tries.
      credentials_.insert(named ? credentials_.begin() : credentials_.end(), {.agent_key = key});
    } else if (plan_.ssh_can_take_over) {
      return finish(
          Failure{fmt::format("it cannot use the agent's {} key", base::printable(key_type(key))),
                  Next::use_program});
    }
  }
  for (const auto& identity : plan_.identities) {
    if (identity.problem.empty() && accepted(identity.public_key)) {
      credentials_.push_back({.file = identity.file});
    }
  }
  if (credentials_.empty() && plan_.ssh_can_take_over) {
    return finish(Failure{"it has no key to offer", Next::use_program});
  }
  dial();
}

void Session::dial() {
  phase_ = Phase::dial;
  deadline_.cancel();
  socket_.dial(plan_.addresses, timeout_, [this](const std::string& error) {
    if (error.empty()) return begin_handshake();
    finish(Failure{fmt::format("cannot connect to {} port {}: {}", plan_.host, plan_.port, error)});
  });
}

void Session::begin_handshake() {
  session_ = libssh2_session_init_ex(nullptr, nullptr, nullptr, this);
  if (session_ == nullptr) return finish(Failure{"libssh2 does not start", Next::use_program});
  libssh2_session_set_blocking(session_, 0);
  Hooks::install(session_);
  const std::array<std::pair<int, const std::string*>, 6> preferences{
      {{LIBSSH2_METHOD_KEX, &plan_.key_exchanges},
       {LIBSSH2_METHOD_HOSTKEY, &plan_.host_key_types},
       {LIBSSH2_METHOD_CRYPT_CS, &plan_.ciphers},
       {LIBSSH2_METHOD_CRYPT_SC, &plan_.ciphers},
       {LIBSSH2_METHOD_MAC_CS, &plan_.macs},
       {LIBSSH2_METHOD_MAC_SC, &plan_.macs}}};
  for (const auto& [method, names] : preferences) {
    if (libssh2_session_method_pref(session_, method, names->c_str()) != 0) {
      return finish(Failure{"libssh2 has none of " + *names, Next::use_program});
    }
  }
  deadline_.after(timeout_, [this] {
    finish(Failure{"the SSH handshake timed out after " + base::format_duration(timeout_)});
  });
  phase_ = Phase::handshake;
  advance();
}

void Session::advance() {
  if (phase_ == Phase::handshake) return handshake();
  if (phase_ == Phase::list_keys) return list_keys();
  if (phase_ == Phase::login) return login();
  if (phase_ == Phase::refused) return explain_refusal();
}

void Session::handshake() {
  const int result = libssh2_session_handshake(session_, socket_.fd());
  if (result == LIBSSH2_ERROR_EAGAIN && !socket_.ended()) return wait();
  if (result != 0) {
    const char* banner = libssh2_session_banner_get(session_);
    if (banner == nullptr || !std::string_view(banner).starts_with("SSH-")) {
      return finish(dropped_before_login());
    }
    return finish(Failure{fmt::format("the SSH handshake failed, as it does without a common key "
                                      "type, cipher or MAC: {}",
                                      last_error()),
                          Next::use_program});
  }

  std::size_t size = 0;
  const char* bytes = libssh2_session_hostkey(session_, &size, nullptr);
  if (bytes == nullptr) return finish(Failure{"the server showed no host key"});
  const std::string_view key(bytes, size);
  const auto verdict = judge_host_key(plan_.trust, key);
  if (!verdict.refusal.empty()) return finish(Failure{verdict.refusal});
  if (verdict.remember) remember_host_key(plan_, key);

  deadline_.after(2 * timeout_, [this] {
    finish(Failure{"the login timed out after " + base::format_duration(2 * timeout_)});
  });
  phase_ = Phase::login;
  login();
}

void Session::login() {
  for (; !credentials_.empty(); credentials_.pop_front()) {
    const auto& [file, key] = credentials_.front();
    const auto& user = plan_.user;
    const int result =
        key.empty()
            ? libssh2_userauth_publickey_fromfile_ex(session_, user.c_str(),
                                                     static_cast<unsigned>(user.size()), nullptr,
                                                     file.c_str(), "")
            : libssh2_userauth_publickey(session_, user.c_str(), unsigned_data(key), key.size(),
                                         &Hooks::sign, libssh2_session_abstract(session_));
    if (result == 0) return finish(std::nullopt);
    if (socket_.ended()) break;
    if (result == LIBSSH2_ERROR_EAGAIN) return wait();
    unusable_key_ = unusable_key_ || (result != LIBSSH2_ERROR_AUTHENTICATION_FAILED &&
                                      result != LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED);
  }
  phase_ = Phase::refused;
  explain_refusal();
}

// Falls back to the ssh program only if that has a key or a method that libssh2 has not tried.
void Session::explain_refusal() {
  const auto& user = plan_.user;
  const char* offered = nullptr;
  if (plan_.gssapi && !socket_.ended()) {
    offered = libssh2_userauth_list(session_, user.c_str(), static_cast<unsigned>(user.size()));
    if (offered == nullptr && libssh2_session_last_errno(session_) == LIBSSH2_ERROR_EAGAIN &&
        !socket_.ended()) {
      return wait();
    }
  }
  const std::string_view methods = offered == nullptr ? "" : offered;
  Next next = unusable_key_ ? Next::use_program : Next::give_up;
  if (!unusable_key_ && list_has(methods, "gssapi-with-mic")) {
    // If keys are no longer asked for, one was accepted, and the server wants Kerberos as well.
    next = list_has(methods, "publickey") ? Next::use_gssapi : Next::use_program;
  }
  finish(Failure{fmt::format("Permission denied (publickey) for '{}'; the login must work without "
                             "a prompt, so add an Ed25519 or ECDSA key to its authorized_keys",
                             user),
                 next});
}

void Session::wait() {
  socket_.wait([this] { advance(); });
}

void Session::finish(const std::optional<Failure>& failure) {
  phase_ = Phase::over;
  deadline_.cancel();
  agent_.reset();
  std::exchange(done_, {})(failure);
}

}  // namespace clushible::connection
