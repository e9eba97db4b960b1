"""What runners send for the site's callbacks can be nothing but data."""

import collections
import datetime
import os
import pathlib
import pickle
import subprocess

import pytest
from ansible.playbook.task import Task
from ansible.utils.unsafe_proxy import AnsibleUnsafeText
from clushible_runner.seam import data


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def test_data_arrives_as_it_is():
    value = {"a": (b"b", {1.5}, datetime.date(2026, 1, 1)), "c": AnsibleUnsafeText("{{ d }}")}
    arrived = data.loads(data.dumps(value))
    assert arrived == value and type(arrived["c"]) is AnsibleUnsafeText


def test_other_objects_arrive_as_the_nearest_plain_value():
    value = [collections.Counter("aa"), collections.deque([1]), pathlib.Path("/a")]
    assert data.loads(data.dumps(value)) == [{"a": 2}, [1], "/a"]


@pytest.mark.parametrize(
    "call",
    [Call(os.getpid), Call(eval, "1"), Call(subprocess.Popen, "true"), Call(getattr, Task, "load")],
)
def test_a_call_is_refused(call):
    with pytest.raises(pickle.UnpicklingError, match="a runner has"):
        data.loads(pickle.dumps(call))


@pytest.mark.parametrize("name", [b"Display", b"display.display", b"Task.load"])
def test_so_is_what_an_allowed_module_has_imported(name):
    with pytest.raises(pickle.UnpicklingError, match="is not data"):
        data.loads(b"\x80\x04cansible.playbook.task\n%s\n." % name)
