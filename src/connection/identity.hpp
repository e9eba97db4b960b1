// What can be told of a private key file without a passphrase.
#pragma once

#include <string>
#include <string_view>

namespace clushible::connection {

struct Identity {
  std::string file;
  std::string public_key;  // in wire form; empty if only the private half could tell
  std::string problem;     // why libssh2 cannot sign with the file; empty if it can
  bool exists = false;
  bool only_for_ssh = false;  // the ssh program could sign with it
};

// RSA is left to the ssh program: libssh2 1.10 signs with SHA-1 only, which servers refuse.
constexpr std::string_view usable_key_types =
    "ssh-ed25519,ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521";

Identity inspect_identity(const std::string& file);

}  // namespace clushible::connection
