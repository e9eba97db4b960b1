"""The folders that this node shares with other machines, by what /proc and its servers say."""

import collections
import os
import re
import struct

from . import processes

if False:
    from typing import Dict, Iterator, List, Optional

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
MOUNT = re.compile(b"(?m)^\\d+ \\d+ (\\S+) ([^ ]*) ([^ ]*) .*? - ([^ ]*) ([^ ]*) (\\S*)")
OCTAL = re.compile(b"\\\\([0-3][0-7][0-7])")

# `root` is the part of the device that appears at `folder`. Both end with a slash.
Mount = collections.namedtuple("Mount", "device root folder kind source options")

# `table` is the start of its mount table. `root` is None if this user may not see that.
Process = collections.namedtuple("Process", "is_hypervisor table root")

seen = {}  # type: Dict[str, Process]  # since a task last changed the node


def as_folder(path):
    # type: (bytes) -> bytes
    path = OCTAL.sub(lambda code: struct.pack("B", int(code.group(1), 8)), path)
    return path.rstrip(b"/") + b"/"


def mounts_in(table):
    # type: (bytes) -> List[Mount]
    return [
        Mount(device, as_folder(root), as_folder(folder), kind, source, options)
        for device, root, folder, kind, source, options in MOUNT.findall(table)
    ]


def mounts_of(pid):
    # type: (str) -> List[Mount]
    return mounts_in(processes.read("/proc/%s/mountinfo" % pid))


def root_of(mounts):
    # type: (List[Mount]) -> List[bytes]
    return [mount.device + mount.root for mount in mounts if mount.folder == b"/"][-1:]


def root_folder_of(pid):
    # type: (str) -> Optional[bytes]
    try:
        return os.readlink(("/proc/%s/root" % pid).encode("ascii")).rstrip(b"/") + b"/"
    except OSError:
        return None


def look_at(pid):
    # type: (str) -> Process
    """Not at its command line: reading that can hang while the process does."""
    found = NAME_AND_FLAGS.match(processes.read("/proc/%s/stat" % pid, 256))
    if not found or int(found.group(2)) & KERNEL_THREAD:
        return Process(False, b"", None)
    table = processes.read("/proc/%s/mountinfo" % pid, 16)
    return Process(bool(HYPERVISOR.match(found.group(1))), table, root_folder_of(pid))


def unlike_processes():
    # type: () -> Dict[Process, str]
    """The oldest of each sort."""
    pids = set(filter(str.isdigit, os.listdir("/proc")))
    for pid in set(seen) - pids:
        del seen[pid]
    seen.update((pid, look_at(pid)) for pid in pids - set(seen))
    return dict((seen[pid], pid) for pid in sorted(pids, key=int, reverse=True))


def places_of(lent, own):
    # type: (Mount, List[Mount]) -> Iterator[bytes]
    """Where this process has the files of another's mount."""
    for mount in (mount for mount in own if mount.device == lent.device):
        if lent.root.startswith(mount.root):
            yield mount.folder + lent.root[len(mount.root) :]
        elif mount.root.startswith(lent.root):
            yield mount.folder


def lent_to(process, pid, own):
    # type: (Process, str, List[Mount]) -> List[bytes]
    """A container or a chroot has another root. What a virtual machine sees is not known."""
    theirs = mounts_of(pid) if process.table else []
    is_unknown_chroot = theirs and not root_of(theirs) and not process.root
    if process.is_hypervisor or is_unknown_chroot:
        return [b"/"]
    if root_of(theirs) == root_of(own):
        return []
    chroot = [process.root] if process.root not in (None, b"/") else []
    return chroot + [folder for lent in theirs for folder in places_of(lent, own)]


def shared_folders():
    # type: () -> List[bytes]
    """Network mounts, bind mounts, exports and what guests see. Each ends with a slash."""
    own = mounts_of("self")
    found = set(it for sort, pid in unlike_processes().items() for it in lent_to(sort, pid, own))
    if "1" not in seen:  # hidden by hidepid
        found.add(b"/")
    for mount in own:
        if mount.kind not in LOCAL_KINDS or b"/" not in (mount.root, mount.folder):
            found.add(mount.folder)
    for path in LISTS_OF_EXPORTS:
        exports = map(b"".join, EXPORT.findall(processes.read(path)))
        found.update(as_folder(export.rstrip()) for export in exports)
    return list(found)


def without_export(mounts, user):
    # type: (List[Mount], int) -> List[bytes]
    """Those whose servers cannot know that they share a folder, if the user can enter them.

    FUSE keeps all but the owner out, even root, unless the mount says otherwise.
    """
    admitting = set([b"allow_other", ("user_id=%d" % user).encode("ascii")])
    return [
        mount.folder
        for mount in mounts
        if WITHOUT_EXPORT.match(mount.kind + b" " + mount.source)
        and admitting.intersection(mount.options.split(b","))
    ]
