"""A command line is believed only if all of its programs are known."""

import pytest
from clushible_runner.project.commands import files_of


@pytest.mark.parametrize(
    "line, paths, are_written",
    [
        ("uname -r", [], False),
        ("/bin/sleep 3 >/dev/null 2>&1", [], False),
        ("test $(wc -l < seen) = 4", ["seen"], False),
        ("[ -n * -a -d /a ]", ["/a"], False),
        ("sh -c 'while [ -e /a ]; do cat /b; done'", ["/b"], False),
        ('echo "$HOME" >> /srv/$USER/log', ["/srv/*/log"], True),
        ("ls -l /a; grep -rl 1 /b", ["/a", "/b"], False),
        ("ls -l; grep -r 1.5 ..", [".", ".."], False),
        ("cat /a | tee /b", ["/a", "/b"], True),
    ],
)
def test_the_files_of_known_programs(line, paths, are_written):
    assert files_of(line) == (paths, are_written)


@pytest.mark.parametrize(
    "line",
    ["sinfo", "true; sinfo", "echo `sinfo`", 'echo "$(a $(b))"', "cat <(sinfo)", "sh start.sh"]
    + ["./test", "/opt/bin/test", "* -r", "$RUN", "A=1 sinfo", "echo sinfo | sh", "true\nsinfo"]
    + ["cat < /dev/tcp/a/1"],
)
def test_any_other_may_do_anything(line):
    assert files_of(line) is None
