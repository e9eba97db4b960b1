#include "clushible/sys/mounts.hpp"

#include <doctest/doctest.h>

#include "clushible/sys/file.hpp"

TEST_CASE("the deepest and latest mount of a path decides whether its locks are local") {
  const clushible::sys::TemporaryDirectory directory;
  const auto table = directory.path() / "mounts";
  clushible::sys::write_file(table,
                             "/dev/sda1 / ext4 rw 0 0\n"
                             "a:/shared /shared nfs rw,vers=3,nolock,local_lock=all 0 0\n"
                             "a:/safe /shared/safe nfs4 rw,local_lock=none 0 0\n"
                             "a:/site /my\\040site nfs4 rw,local_lock=none 0 0\n"
                             "a:/site /my\\040site nfs rw,local_lock=flock 0 0\n");
  const auto why = [&](const char* path) {
    return clushible::sys::why_locks_are_local(path, table);
  };
  CHECK(why("/shared/ann/state") == std::string("/shared is mounted with nolock"));
  CHECK(why("/my site") == std::string("/my site is mounted with local_lock=flock"));
  CHECK(why("/shared/safe/state").empty());
  CHECK(why("/sharedwork").empty());
}
