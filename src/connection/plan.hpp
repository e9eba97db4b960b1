// Whether libssh2 can do for one host what ssh would, and all that it needs to do so. Planning
// reads files and resolves names, so it runs off the loop.
#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

#include "identity.hpp"
#include "known_hosts.hpp"
#include "ssh_config.hpp"

namespace clushible::connection {

struct Address {
  sockaddr_storage storage{};
  socklen_t size = 0;
};

struct Plan {
  std::string obstacle;    // why libssh2 cannot be used at all
  std::string preference;  // why ssh is the better choice, though libssh2 might get through
  std::string failure;     // why neither can get through

  std::string host, port, user;
  std::vector<Address> addresses;
  // Comma lists: those of the site's algorithms that libssh2 has and that are strong.
  std::string key_exchanges, host_key_types, ciphers, macs, login_key_types;

  HostTrust trust;
  std::string remember_in;  // the file for new host keys; empty: none
  bool remember_hashed = false;

  std::vector<Identity> identities;
  std::string agent;  // its socket; empty: none
  bool identities_only = false;
  bool gssapi = false;  // whether ssh would also try Kerberos
  bool ssh_can_take_over = false;
};

Plan make_plan(const SshConfig& config);

}  // namespace clushible::connection
