#include "clushible/sys/mounts.hpp"

#include <doctest/doctest.h>

TEST_CASE("the deepest and latest mount of a path decides whether its locks are local") {
  const auto why = [](const char* path) {
    return clushible::sys::why_locks_are_local(
        path,
        "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "2 1 0:2 / /home rw - nfs a:/home rw,vers=3,nolock,local_lock=all\n"
        "3 2 0:3 / /home/safe rw - nfs4 a:/safe rw,local_lock=none\n"
        "4 1 0:4 / /my\\040site rw - nfs4 a:/site rw,local_lock=none\n"
        "5 1 0:5 / /my\\040site rw - nfs a:/site rw,local_lock=flock\n");
  };
  CHECK(why("/home/ann/state") == std::string("/home is mounted with nolock"));
  CHECK(why("/my site") == std::string("/my site is mounted with local_lock=flock"));
  CHECK(why("/home/safe/state").empty());
  CHECK(why("/homework").empty());
}
