"""A node has files to itself unless a link, a mount or an export leads to them."""

import os

import pytest
from clushible_runner.forkserver import processes, sharing

TABLES = {
    "/proc/self/mountinfo": """\
1 0 8:1 /@ / rw - btrfs /dev/sda1 rw
2 1 0:2 / TOP/net/my\\040home rw shared:1 - nfs4 server:/home rw
3 1 0:3 / TOP/memory rw - tmpfs none rw
4 1 8:1 /srv TOP/bound rw - xfs /dev/sda2 rw
5 1 0:4 / TOP/auto rw - autofs auto.home rw
""",
    "/var/lib/nfs/etab": "TOP/nfs\t10.0.0.0/8(rw,sync)\n",
    "/etc/samba/smb.conf": "[a]\n  Path = TOP/smb/ \n; path = TOP/plain\n",
    "/etc/ganesha/ganesha.conf": 'EXPORT {\n  Path = "TOP/ganesha";\n}\n',
}
PRIVATE = "plain plain/file plain/file/* plain/* absent/a/* memory/a links net nfs2 many links/a*"
SHARED = "links/soft links/soft/a links/* links/s* lin* hard bound/a auto/a nfs nfs/a net/* smb/a"
SHARED += " ganesha many/* plain/../nfs/a links/$NAME"


@pytest.fixture
def top(tmp_path, monkeypatch):
    for folder in ("plain", "links", "many"):
        (tmp_path / folder).mkdir()
    for name in ("plain/file", "twin", *(f"many/{n}" for n in range(sharing.MOST_ENTRIES + 1))):
        (tmp_path / name).touch()
    (tmp_path / "links/soft").symlink_to("nowhere")
    os.link(tmp_path / "twin", tmp_path / "hard")
    tables = {path: text.replace("TOP", str(tmp_path)).encode() for path, text in TABLES.items()}
    monkeypatch.setattr(processes, "read", tables.get)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("path", [*PRIVATE.split(), *SHARED.split(), "net/my home/a"])
def test_a_path(top, path):
    answers = sharing.private_among([[path], ["plain", f"{top}/{path}"]])
    assert list(answers) == [path in PRIVATE.split()] * 2


@pytest.mark.parametrize("pattern", ["*/a", "~/a", "$HOME/a", "/*", ".*", "a\0", "\udc80"])
def test_what_cannot_be_told_is_not_private(top, pattern):
    assert list(sharing.private_among([[pattern]])) == [False]
