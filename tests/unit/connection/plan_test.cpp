#include "../../../src/connection/plan.hpp"

#include <doctest/doctest.h>

#include "../../../src/connection/failure.hpp"

namespace clushible::connection {
namespace {

Plan plan_with(const std::string& settings) {
  return make_plan(SshConfig(settings + "hostname 127.0.0.1\nport 2222\nuser me\n"
                                        "pubkeyauthentication true\nidentityagent /no/agent\n"));
}

}  // namespace

TEST_CASE("what distributions set by default leaves libssh2 free to connect") {
  const auto plan =
      plan_with("gssapiauthentication yes\nsendenv LANG\nsendenv LC_*\ntunnel false\n");
  CHECK(plan.obstacle + plan.preference + plan.failure == "");
  CHECK(plan.trust.name == "[127.0.0.1]:2222");
  CHECK(plan.addresses.size() == 1);
}

TEST_CASE("settings that libssh2 cannot honour are named") {
  CHECK(plan_with("proxycommand nc %h %p\n").obstacle == "ProxyCommand is set");
  CHECK(plan_with("revokedhostkeys /etc/revoked\n").obstacle == "RevokedHostKeys is set");
  CHECK(plan_with("hostbasedauthentication yes\n").preference == "HostbasedAuthentication is set");
  CHECK(plan_with("sendenv SITE_*\n").preference == "SendEnv names SITE_*");
  CHECK(plan_with("identityagent none\n").obstacle == "there is no key and no agent");
  CHECK(plan_with("userknownhostsfile /no/my files\n").obstacle ==
        "only ssh can find the known hosts in '/no/my files'");
}

TEST_CASE("the site's algorithms are kept in its order, without the weak ones") {
  CHECK(plan_with("ciphers aes256-ctr,3des-cbc,aes128-ctr\n").ciphers == "aes256-ctr,aes128-ctr");
  CHECK(plan_with("pubkeyacceptedkeytypes ssh-ed25519\n").login_key_types == "ssh-ed25519");
  CHECK(plan_with("macs hmac-md5\n").obstacle == "MACs has nothing strong that libssh2 speaks");
}

TEST_CASE("a runner's name is never taken for an option") {
  const auto argv = ssh_command({}, {}, "-oProxyCommand=x");
  CHECK(argv[argv.size() - 2] == "--");
}

TEST_CASE("a dropped login is tried again, unless a proxy has said why") {
  const std::string drop = "kex_exchange_identification: Connection closed by remote host\r\n";
  CHECK(diagnose_ssh(drop, "svc1").next == Next::try_again);
  CHECK(diagnose_ssh("stdio forwarding failed\r\n" + drop, "svc1").next == Next::give_up);
  CHECK(diagnose_ssh("Connection closed by 10.0.0.1 port 22\r\n", "svc1").next ==
        Next::try_verbosely);
  CHECK(diagnose_ssh(drop + "Connection closed by 10.0.0.1 port 22\r\n", "svc1").next ==
        Next::try_again);
  CHECK(without_verbose_lines("Authenticated to a using \"publickey\".\r\nno space\n") ==
        "no space\n");
  CHECK(diagnose_ssh("no \x1b[31mway.\r\n", "svc1").reason == "no \\x1b[31mway");
}

}  // namespace clushible::connection
