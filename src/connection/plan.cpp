#include "plan.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/environment.hpp"
#include "clushible/sys/file.hpp"
#include "encoding.hpp"

namespace clushible::connection {
namespace {

// To ignore one of these would take another route, or trust a key that ssh would not.
constexpr std::array essential_settings{"ProxyJump",       "ProxyCommand", "KnownHostsCommand",
                                        "RevokedHostKeys", "BindAddress",  "BindInterface"};
// To ignore one of these would lose something that the site may rely on.
constexpr std::array wanted_settings{"ForwardAgent",
                                     "HostbasedAuthentication",
                                     "GSSAPIKeyExchange",
                                     "GSSAPIDelegateCredentials",
                                     "CertificateFile",
                                     "PKCS11Provider",
                                     "ControlPath",
                                     "VerifyHostKeyDNS",
                                     "CheckHostIP",
                                     "NoHostAuthenticationForLocalhost",
                                     "SetEnv",
                                     "PermitLocalCommand",
                                     "LocalForward",
                                     "RemoteForward",
                                     "DynamicForward",
                                     "Tunnel"};

constexpr std::string_view strong_key_exchanges =
    "curve25519-sha256,curve25519-sha256@libssh.org,ecdh-sha2-nistp256,ecdh-sha2-nistp384,"
    "ecdh-sha2-nistp521,diffie-hellman-group16-sha512,diffie-hellman-group18-sha512,"
    "diffie-hellman-group14-sha256";
constexpr std::string_view strong_ciphers = "aes128-ctr,aes192-ctr,aes256-ctr";
constexpr std::string_view strong_macs = "hmac-sha2-256,hmac-sha2-512";

// The first reason found is the one that is shown.
void note(std::string& slot, std::string reason) {
  if (slot.empty()) slot = std::move(reason);
}

class Planner {
 public:
  explicit Planner(const SshConfig& config) : config_(config) {
    // Like ssh, take the home directory from the password file and not from $HOME.
    passwd entry{};
    passwd* found = nullptr;
    std::vector<char> buffer(65536);
    ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
    if (found != nullptr) home_ = entry.pw_dir;
    plan_.host = base::lower_case(config.value("hostname"));
    plan_.port = config.value("port");
    plan_.user = config.value("user");
    if (plan_.user.empty() && found != nullptr) plan_.user = entry.pw_name;
  }

  Plan make() && {
    check_settings();
    if (!plan_.obstacle.empty()) return std::move(plan_);
    plan_.key_exchanges = agreed("KexAlgorithms", strong_key_exchanges);
    plan_.ciphers = agreed("Ciphers", strong_ciphers);
    plan_.macs = agreed("MACs", strong_macs);
    // The setting was renamed in OpenSSH 8.5, and RHEL 8 has 8.0.
    const bool is_old = config_.mentions("pubkeyacceptedkeytypes");
    plan_.login_key_types =
        agreed(is_old ? "PubkeyAcceptedKeyTypes" : "PubkeyAcceptedAlgorithms", usable_key_types);
    read_known_hosts();
    choose_host_key_types();
    find_identities();
    if (plan_.obstacle.empty()) resolve();
    return std::move(plan_);
  }

 private:
  void check_settings() {
    if (plan_.host.empty()) note(plan_.obstacle, "'ssh -G' names no host");
    for (const char* name : essential_settings) {
      if (config_.enabled(base::lower_case(name))) {
        note(plan_.obstacle, fmt::format("{} is set", name));
      }
    }
    for (const char* name : wanted_settings) {
      if (config_.enabled(base::lower_case(name))) {
        note(plan_.preference, fmt::format("{} is set", name));
      }
    }
    const auto methods = config_.value("preferredauthentications");
    if (!config_.enabled("pubkeyauthentication") ||
        !(methods.empty() || list_has(methods, "publickey"))) {
      note(plan_.obstacle, "login by public key is turned off");
    }
    if (std::atoi(config_.value("connectionattempts").c_str()) > 1) {
      note(plan_.preference, "ConnectionAttempts is set");
    }
    // Distributions send the locale by default; the launcher chooses its own.
    for (const auto& name : config_.values("sendenv")) {
      if (!name.starts_with("LANG") && !name.starts_with("LC_") && name != "XMODIFIERS" &&
          name != "COLORTERM" && name != "NO_COLOR") {
        note(plan_.preference, "SendEnv names " + name);
      }
    }
  }

  std::string agreed(const std::string& setting, std::string_view ours) {
    const auto site = config_.value(base::lower_case(setting));
    auto names = base::split(site.empty() ? ours : site, ',');
    std::erase_if(names, [&](auto name) { return !list_has(ours, name); });
    if (names.empty()) note(plan_.obstacle, setting + " has nothing strong that libssh2 speaks");
    return fmt::to_string(fmt::join(names, ","));
  }

  std::string expand_home(std::string_view path) const {
    if (path.starts_with("~/")) return home_ + std::string(path.substr(1));
    if (path.starts_with("%d/")) return home_ + std::string(path.substr(2));
    return std::string(path);
  }

  void read_known_hosts() {
    auto& trust = plan_.trust;
    const auto alias = base::lower_case(config_.value("hostkeyalias"));
    const bool with_port = alias.empty() && plan_.port != "22";
    trust.name = alias.empty() ? plan_.host : alias;
    if (with_port) trust.name = fmt::format("[{}]:{}", plan_.host, plan_.port);
    const auto strictness = config_.value("stricthostkeychecking");
    if (strictness == "accept-new") trust.strictness = Strictness::accept_new;
    if (strictness == "false" || strictness == "no") trust.strictness = Strictness::no;
    plan_.remember_hashed = config_.enabled("hashknownhosts");

    for (const std::string_view setting : {"userknownhostsfile", "globalknownhostsfile"}) {
      const auto files = config_.value(setting);
      for (const auto word : base::split(files, ' ')) {
        if (word.empty()) continue;
        const auto file = expand_home(word);
        // `ssh -G` does not quote, and a file that we missed could revoke the key.
        if (!file.starts_with('/') || file.find_first_of("%$") != file.npos) {
          note(plan_.obstacle, fmt::format("only ssh can find the known hosts in '{}'", files));
        }
        if (setting.starts_with("user") && plan_.remember_in.empty()) plan_.remember_in = file;
        std::string text;
        try {
          text = sys::read_file(file);
        } catch (const base::Error&) {
          continue;  // as ssh does
        }
        const auto add = [&](std::vector<KnownKey>& keys, std::string_view name) {
          std::ranges::move(find_known_keys(text, file, name), std::back_inserter(keys));
        };
        add(trust.keys, trust.name);
        if (with_port) add(trust.portless_keys, plan_.host);
      }
    }
  }

  // A host has keys of several types, and must be asked for one that we know.
  void choose_host_key_types() {
    const auto& trust = plan_.trust;
    std::vector<std::string_view> known;
    for (const auto& entry : trust.keys.empty() ? trust.portless_keys : trust.keys) {
      if (entry.marker == KnownKey::Marker::none) known.push_back(key_type(entry.key));
      if (entry.marker == KnownKey::Marker::authority) {
        note(plan_.preference, "a certificate authority vouches for the host");
      }
    }
    const auto allowed = agreed("HostKeyAlgorithms", usable_key_types);
    auto types = base::split(allowed, ',');
    const auto unknown = std::stable_partition(
        types.begin(), types.end(), [&](auto type) { return std::ranges::count(known, type) > 0; });
    if (known.empty()) {
      if (trust.strictness != Strictness::yes) note(plan_.preference, "the host's key is new");
    } else if (unknown == types.begin()) {
      note(plan_.obstacle, fmt::format("the host is known by its {} key", known.front()));
    }
    if (!known.empty()) types.erase(unknown, types.end());
    plan_.host_key_types = fmt::to_string(fmt::join(types, ","));
  }

  void find_identities() {
    plan_.identities_only = config_.enabled("identitiesonly");
    plan_.gssapi = config_.enabled("gssapiauthentication");
    auto agent = config_.value("identityagent");
    if (!config_.mentions("identityagent") || agent == "SSH_AUTH_SOCK") agent = "$SSH_AUTH_SOCK";
    plan_.agent = expand_home(agent.starts_with('$') ? sys::variable(agent.c_str() + 1) : agent);

    std::string problem;
    bool usable = !plan_.agent.empty();
    for (const auto& name : config_.values("identityfile")) {
      const auto& identity = plan_.identities.emplace_back(inspect_identity(expand_home(name)));
      usable = usable || identity.problem.empty();
      if (identity.exists) note(problem, fmt::format("'{}' {}", identity.file, identity.problem));
      // Finding out by a refused login would count towards the server's PerSourcePenalties.
      if (identity.only_for_ssh) {
        note(plan_.preference, fmt::format("'{}' {}", identity.file, identity.problem));
      }
      if (::access((identity.file + "-cert.pub").c_str(), F_OK) == 0) {
        note(plan_.preference, fmt::format("'{}' has a certificate", identity.file));
      }
    }
    if (!usable) note(plan_.obstacle, problem.empty() ? "there is no key and no agent" : problem);
  }

  void resolve() {
    const auto family = config_.value("addressfamily");
    addrinfo hints{};
    hints.ai_family = family == "inet" ? AF_INET : family == "inet6" ? AF_INET6 : AF_UNSPEC;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* list = nullptr;
    if (const int error = ::getaddrinfo(plan_.host.c_str(), plan_.port.c_str(), &hints, &list)) {
      plan_.failure = fmt::format("cannot resolve '{}': {}", plan_.host, ::gai_strerror(error));
      return;
    }
    for (const auto* entry = list; entry != nullptr; entry = entry->ai_next) {
      auto& address = plan_.addresses.emplace_back();
      std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
      address.size = entry->ai_addrlen;
    }
    ::freeaddrinfo(list);
  }

  const SshConfig& config_;
  std::string home_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const SshConfig& config) {
  return Planner(config).make();
}

}  // namespace clushible::connection
