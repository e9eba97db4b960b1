#include "identity.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/file.hpp"
#include "encoding.hpp"

namespace clushible::connection {
namespace {

constexpr std::size_t key_file_limit = 1 << 20;

std::string public_half(const std::string& file) {
  try {
    const auto text = sys::read_file(file, key_file_limit);
    const auto words = base::split(base::trim(text), ' ');
    return words.size() < 2 ? "" : from_base64(words[1]).value_or("");
  } catch (const base::Error&) {
    return "";
  }
}

// OpenSSH's format keeps the cipher's name and the public key in the clear.
void read_private_key(std::string_view text, Identity& identity) {
  const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
  const bool is_private = has("PRIVATE KEY-----");
  bool encrypted = has("ENCRYPTED");
  std::string type = has("BEGIN RSA") ? "ssh-rsa" : has("BEGIN EC ") ? "ecdsa-sha2-nistp256" : "";
  if (text.starts_with("-----BEGIN OPENSSH PRIVATE KEY-----")) {
    text.remove_prefix(text.find("KEY-----") + 8);
    const auto decoded = from_base64(text.substr(0, text.find('-'))).value_or("");
    auto rest = std::string_view(decoded).substr(std::min(decoded.size(), sizeof "openssh-key-v1"));
    encrypted = take_field(rest) != "none";
    take_field(rest);   // the key derivation
    take_field(rest);   // its options
    take_number(rest);  // the count of keys
    identity.public_key = take_field(rest);
    type = key_type(identity.public_key);
  }
  identity.only_for_ssh = is_private && !encrypted && !list_has(usable_key_types, type);
  if (type == "ssh-rsa") {
    identity.problem = "is an RSA key";
  } else if (!list_has(usable_key_types, type)) {
    identity.problem = "is no Ed25519 or ECDSA private key";
  } else if (encrypted) {
    identity.problem = "has a passphrase";
  }
}

}  // namespace

Identity inspect_identity(const std::string& file) {
  Identity identity{.file = file};
  struct stat status {};
  identity.exists = ::stat(file.c_str(), &status) == 0;
  try {
    read_private_key(sys::read_file(file, key_file_limit), identity);
  } catch (const base::Error&) {
    identity.problem = "cannot be read";
  }
  if (identity.problem.empty() && status.st_uid == ::getuid() && (status.st_mode & 077) != 0) {
    identity.problem = "is open to other users";
  }
  if (identity.public_key.empty()) {
    identity.public_key = public_half(file.ends_with(".pub") ? file : file + ".pub");
  }
  return identity;
}

}  // namespace clushible::connection
