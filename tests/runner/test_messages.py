"""The runner's end of the transcript that tests/unit/protocol reads too."""

import dataclasses
import itertools
import json
from pathlib import Path

import pytest
from clushible_runner.wire import messages
from clushible_runner.wire.link import Lines, counted_line

TRANSCRIPT = Path(__file__).parents[1] / "fixtures/transcript.txt"
LINES = [line.split(" ", 2) for line in TRANSCRIPT.read_text().splitlines()]
HEARD = [body for way, _, body in LINES if way == ">"]
SAID = [body for way, _, body in LINES if way == "<"]
FORMS = [form for form in messages.Message.__subclasses__() if form.__module__ == messages.__name__]


def built(body):
    kind, *values = json.loads(body)
    form = [form for form in FORMS if form.kind == kind][-1]
    return form(**values[0]) if form.is_keyed else form(*values)


@pytest.mark.parametrize("body", HEARD)
def test_what_the_controller_says_is_read_whole(body):
    message, (_, value) = messages.decode(body), json.loads(body)
    fields = vars(message)
    assert (fields if message.is_keyed else next(iter(fields.values()), None)) == value


@pytest.mark.parametrize("body", [body for body in HEARD if messages.decode(body).is_keyed])
def test_a_missing_key_is_named(body):
    kind, value = json.loads(body)
    for key in value:
        rest = {name: value[name] for name in value if name != key}
        with pytest.raises(messages.ProtocolError, match=f"the message '{kind}' lacks '{key}'"):
            messages.decode(json.dumps([kind, rest]))


@pytest.mark.parametrize("body", SAID)
def test_what_a_runner_says_is_written_alike(body):
    assert messages.encode(built(body)) == body


def test_the_transcript_has_every_message():
    seen = {type(message) for message in (*map(messages.decode, HEARD), *map(built, SAID))}
    assert seen == set(FORMS) - {messages.Serve}  # which stays on the runner
    tally = next(json.loads(body)[1]["tally"] for body in SAID if '"tally"' in body)
    assert list(tally) == [field.name for field in dataclasses.fields(messages.Tally)]


def test_a_stream_cut_at_any_two_bytes_gives_the_same_lines():
    stream = b"".join([b"one\n\n", *counted_line(b"t\n", b"#1\n"), *counted_line(), b"#x\ncut"])
    for first, second in itertools.combinations_with_replacement(range(len(stream)), 2):
        lines, pieces = Lines(), (stream[:first], stream[first:second], stream[second:])
        found = [line for piece in pieces for line in lines.feed(piece)]
        assert found == [b"one", b"", b"t\n#1\n", b"", b"#x"]
