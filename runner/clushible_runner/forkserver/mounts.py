"""The folders that this node shares with other machines, by what /proc and its servers say."""

import collections
import os
import re
import struct

from . import processes

if False:
    from typing import Dict, Iterator, List, Tuple

LOCAL_KINDS = set(
    b"btrfs cgroup cgroup2 devpts devtmpfs efivarfs erofs ext2 ext3 ext4 f2fs overlay proc ramfs "
    b"rootfs securityfs selinuxfs squashfs sysfs tmpfs vfat xfs zfs".split()
)
LISTS_OF_EXPORTS = ("/var/lib/nfs/etab", "/etc/ganesha/ganesha.conf", "/etc/samba/smb.conf")
EXPORT = re.compile(b'(?im)^(/\\S*)|^\\s*path\\s*=\\s*"?(/[^"%;\\n]*)')
HYPERVISOR = re.compile(b"(qemu-system|qemu-kvm|kvm$|virtiofsd|VBoxHeadless|VirtualBox|vmware-vmx)")
WITHOUT_EXPORT = re.compile(b"fuse(\\.sshfs |\\.rclone |\\S* (sshfs#|\\S*(http|ftp)s?://))")
NAME_AND_FLAGS = re.compile(b"(?s)\\d+ \\((.*)\\)(?: \\S+){6} (\\d+)")
KERNEL_THREAD = 0x200000
OCTAL = re.compile(b"\\\\([0-3][0-7][0-7])")

# `root` is the part of the device that appears at `folder`. Both end with a slash.
Mount = collections.namedtuple("Mount", "device root folder kind source options")

# For each process, whether it is a hypervisor, and the start of its mount table.
seen = {}  # type: Dict[str, Tuple[bool, bytes]]


def as_folder(path):
    # type: (bytes) -> bytes
    path = OCTAL.sub(lambda code: struct.pack("B", int(code.group(1), 8)), path)
    return path.rstrip(b"/") + b"/"


def mounts_of(pid):
    # type: (str) -> List[Mount]
    found = []
    for line in processes.read("/proc/%s/mountinfo" % pid).split(b"\n")[:-1]:
        ours, theirs = (part.split(b" ") for part in line.split(b" - ", 1))
        found.append(Mount(ours[2], as_folder(ours[3]), as_folder(ours[4]), *theirs[:3]))
    return found


def root_of(mounts):
    # type: (List[Mount]) -> List[Tuple[bytes, bytes]]
    return [(mount.device, mount.root) for mount in mounts if mount.folder == b"/"][-1:]


def look_at(pid):
    # type: (str) -> Tuple[bool, bytes]
    """Not at its command line: reading that can hang while the process does."""
    found = NAME_AND_FLAGS.match(processes.read("/proc/%s/stat" % pid, 256))
    if not found or int(found.group(2)) & KERNEL_THREAD:
        return False, b""
    return bool(HYPERVISOR.match(found.group(1))), processes.read("/proc/%s/mountinfo" % pid, 16)


def lent_to_guests(own):
    # type: (List[Mount]) -> Iterator[bytes]
    """A container is a process with another root. What a virtual machine sees is not known."""
    pids = set(filter(str.isdigit, os.listdir("/proc")))
    for pid in set(seen) - pids:
        del seen[pid]
    seen.update((pid, look_at(pid)) for pid in pids - set(seen))
    is_hidden = "1" not in pids  # by hidepid
    if is_hidden or any(is_hypervisor for is_hypervisor, _ in seen.values()):
        yield b"/"
    oldest = dict((seen[pid][1], pid) for pid in sorted(pids, key=int, reverse=True))
    for theirs in (mounts_of(pid) for table, pid in oldest.items() if table):
        for lent in theirs if root_of(theirs) != root_of(own) else ():
            for mount in (mount for mount in own if mount.device == lent.device):
                if lent.root.startswith(mount.root):
                    yield mount.folder + lent.root[len(mount.root) :]
                elif mount.root.startswith(lent.root):
                    yield mount.folder


def shared_folders():
    # type: () -> List[bytes]
    """Network mounts, bind mounts, exports and what guests see. Each ends with a slash."""
    own = mounts_of("self")
    found = set(lent_to_guests(own))
    for mount in own:
        if mount.kind not in LOCAL_KINDS or b"/" not in (mount.root, mount.folder):
            found.add(mount.folder)
    for path in LISTS_OF_EXPORTS:
        exports = map(b"".join, EXPORT.findall(processes.read(path)))
        found.update(as_folder(export.rstrip()) for export in exports)
    return list(found)


def without_export():
    # type: () -> List[bytes]
    """Mounts whose servers cannot know that they share a folder. Other users' do not count."""
    owners = set(("user_id=%d" % user).encode("ascii") for user in (0, os.getuid()))
    ours = (mount for mount in mounts_of("self") if owners.intersection(mount.options.split(b",")))
    return [
        mount.folder for mount in ours if WITHOUT_EXPORT.match(mount.kind + b" " + mount.source)
    ]
