"""A node has files to itself unless a link, a mount, an export or a guest leads to them."""

import os

import pytest
from clushible_runner.executor import aborts
from clushible_runner.forkserver import mounts, processes, sharing
from clushible_runner.targets.mount_check import MountCheck

TABLES = {
    "/proc/self/mountinfo": """\
1 0 8:1 /@ / rw - btrfs /dev/sda1 rw
2 1 0:2 / TOP/net/my\\040home rw shared:1 - nfs4 server:/home rw
3 1 0:3 / TOP/memory rw - tmpfs none rw
4 1 8:1 /srv TOP/bound rw - xfs /dev/sda2 rw
5 1 0:4 / TOP/auto rw - autofs auto.home rw
""",
    "/proc/1/stat": "1 (a) b) S 0 1 1 0 -1 256 0",
    "/proc/1/mountinfo": """\
7 6 0:9 / / rw - overlay overlay rw
8 7 8:1 /@TOP/lent /data rw - btrfs /dev/sda1 rw
9 7 8:1 /other /a\rb rw - btrfs /dev/sda1 rw
""",
    "/var/lib/nfs/etab": "TOP/nfs\t10.0.0.0/8(rw,sync)\n",
    "/etc/samba/smb.conf": "[a]\n  Path = TOP/smb/ \n; path = TOP/plain\n",
    "/etc/ganesha/ganesha.conf": 'EXPORT {\n  Path = "TOP/ganesha";\n}\n',
}
PRIVATE = "plain plain/file plain/file/* plain/* absent/a/* memory/a links net nfs2 many links/a*"
SHARED = "links/soft links/soft/a links/* links/s* lin* hard bound/a auto/a nfs nfs/a net/* smb/a"
SHARED += " ganesha many/* plain/../nfs/a links/$NAME lent lent/a le*"


@pytest.fixture
def top(tmp_path, monkeypatch):
    for folder in ("plain", "links", "many"):
        (tmp_path / folder).mkdir()
    for name in ("plain/file", "twin", *(f"many/{n}" for n in range(sharing.MOST_ENTRIES + 1))):
        (tmp_path / name).touch()
    (tmp_path / "links/soft").symlink_to("nowhere")
    os.link(tmp_path / "twin", tmp_path / "hard")
    monkeypatch.setattr(mounts, "seen", {})
    monkeypatch.setattr(mounts, "root_folder_of", lambda _: None)

    def read(path, size=None):
        return TABLES.get(path, "").replace("TOP", str(tmp_path)).encode()[:size]

    monkeypatch.setattr(processes, "read", read)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("path", [*PRIVATE.split(), *SHARED.split(), "net/my home/a"])
def test_a_path(top, path):
    answers = sharing.private_among([[path], ["plain", f"{top}/{path}"]])
    assert list(answers) == [path in PRIVATE.split()] * 2


@pytest.mark.parametrize("pattern", ["*/a", "~/a", "$HOME/a", "/*", ".*", "a\0", "\udc80"])
def test_what_cannot_be_told_is_not_private(top, pattern):
    assert sharing.private_among([[pattern]]) == [False]


@pytest.mark.parametrize(
    "name, flags, is_private",
    [("qemu-system-x86", 0, False), ("qemu-ga", 0, True), ("kvm", mounts.KERNEL_THREAD, True)],
)
def test_a_hypervisor_has_no_private_files(top, monkeypatch, name, flags, is_private):
    monkeypatch.setitem(TABLES, "/proc/1/stat", f"1 ({name}) S 0 1 1 0 -1 {flags} 0")
    assert sharing.private_among([["plain"]]) == [is_private]


def test_a_login_that_sees_only_its_own_processes_cannot_tell(top, monkeypatch):
    monkeypatch.setattr(os, "listdir", lambda _: ["self", "77"])
    assert sharing.private_among([["plain"]]) == [False]


def test_a_service_with_mounts_of_its_own_is_no_guest(top, monkeypatch):
    table = TABLES["/proc/1/mountinfo"].replace("0:9 / /", "8:1 /@ /")
    monkeypatch.setitem(TABLES, "/proc/1/mountinfo", table)
    assert sharing.private_among([["lent"]]) == [True]


@pytest.mark.parametrize("is_seen", [True, False])
def test_a_chroot_shares_its_root_or_may_share_anything(top, monkeypatch, is_seen):
    monkeypatch.setitem(TABLES, "/proc/1/mountinfo", "7 1 0:9 / /proc rw - proc proc rw\n")
    roots = {"1": f"{top}/image/".encode()} if is_seen else {}
    monkeypatch.setattr(mounts, "root_folder_of", roots.get)
    assert sharing.private_among([["image/etc"], ["plain"]]) == [False, is_seen]


@pytest.mark.parametrize(
    "rest, counts",
    [
        ("fuse.sshfs a:/b rw,user_id=7", True),
        ("fuse https://a/b rw,user_id=7", True),
        ("fuse.rclone a:b rw,user_id=7", True),
        ("fuse curlftpfs#ftp://a/b rw,user_id=7", True),
        ("fuse.sshfs a:/b rw,user_id=77", False),
        ("fuse.sshfs a:/b rw,user_id=77,allow_other", True),
        ("fuse.glusterfs a:/b rw,user_id=7", False),
        ("nfs4 a:/b rw", False),
    ],
)
def test_a_mount_without_an_export_counts_if_the_user_can_enter_it(rest, counts):
    table = mounts.mounts_in(f"Welcome!\r\n1 0 0:1 / /m rw - {rest}\r\n".encode())
    assert mounts.without_export(table, 7) == [b"/m/"] * counts


@pytest.mark.parametrize(
    "pattern, may_use",
    [(path, True) for path in "far far/a f* links/far/a links/* many/* * ~/far/a".split()]
    + [(path, False) for path in "far2 plain/* links links/soft nfs/a ~/a".split()],
)
def test_which_tasks_may_use_a_mount_without_an_export(top, monkeypatch, pattern, may_use):
    (top / "links/far").symlink_to("../far")
    table = "1 0 0:1 / TOP/far rw - fuse.sshfs a:/b rw,allow_other\n"
    monkeypatch.setenv("HOME", str(top))
    monkeypatch.setitem(TABLES, "/proc/self/mountinfo", table)
    assert sharing.mount_without_export([pattern]) == f"{top}/far/" * may_use


@pytest.mark.parametrize("folder, stops", [("/m", 1), ("/proc/sys/fs/binfmt_misc", 0)])
def test_a_login_looks_again_after_the_task_only_for_automounts(monkeypatch, folder, stops):
    before, reasons = f"user=7\n1 0 0:1 / {folder} rw - autofs a rw\n", []
    said = [before, before + "2 1 0:2 / /m rw - fuse.sshfs a:/b rw,user_id=7\n"]
    monkeypatch.setattr(aborts, "stop_run", lambda _, reason: reasons.append(reason))
    with MountCheck("", "node1", "site.yml:1", ["/m/a"]).by_login(
        lambda _: {"stdout": said.pop(0)}
    ):
        assert not reasons
    assert ["may use '/m/'" in reason for reason in reasons] == [True] * stops
