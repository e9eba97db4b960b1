"""A process with what sshd would give it: a session of its own, and a terminal or pipes."""

import fcntl
import os
import signal
import termios
import time

from .channel import read_some
from .processes import in_group

if False:
    from typing import Callable, Dict, List, Optional, Tuple

    from .channel import Channel

MOST_DESCRIPTORS = 128
POLL_SECONDS = 0.05
SHORT_PAUSE_SECONDS = 0.002
HANG_UP_SECONDS = 1


def execute(command, login):
    # type: (bytes, Dict[bytes, bytes]) -> int
    """`login` is the environment that the login shell gave, before Python added to it."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
        signal.signal(number, signal.SIG_DFL)
    for name in ("SSH_TTY", "TERM") if os.isatty(0) else ():
        if name in os.environ:
            login[name.encode("ascii")] = os.environ[name].encode("utf-8")
    os.execve("/bin/sh", [b"/bin/sh", b"-c", command], login)


class Child(object):
    def __init__(self, work, terminal, kept=2):
        # type: (Callable[[], int], Optional[str], int) -> None
        """`terminal` is the value of TERM, or None for pipes. It keeps the descriptor `kept`."""
        self.has_terminal = terminal is not None
        self.status = None  # type: Optional[int]
        if self.has_terminal:
            self.input, theirs = os.openpty()
            self.outputs, streams = [self.input], [theirs] * 3
        else:
            pipes = [os.pipe() for _ in range(3)]
            self.input, self.outputs = pipes[0][1], [pipes[1][0], pipes[2][0]]
            streams = [pipes[0][0], pipes[1][1], pipes[2][1]]
        self.open = set([self.input] + self.outputs)
        self.pid = os.fork()
        if self.pid == 0:
            status = 127
            try:
                self.enter(streams, terminal, kept)
                status = work()
            finally:
                os._exit(status)
        for descriptor in set(streams):
            os.close(descriptor)

    def enter(self, streams, terminal, kept):
        # type: (List[int], Optional[str], int) -> None
        os.setsid()
        if callable(signal.getsignal(signal.SIGHUP)):
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
        if terminal is not None:
            fcntl.ioctl(streams[0], termios.TIOCSCTTY, 0)
            if "SSH_CONNECTION" in os.environ:  # sudo drops all three
                os.environ["SSH_TTY"] = os.ttyname(streams[0])
                os.environ.update({"TERM": terminal} if terminal else {})
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
        os.closerange(3, max(kept, 3))
        os.closerange(kept + 1, MOST_DESCRIPTORS)

    def close(self, descriptors):
        # type: (List[int]) -> None
        for descriptor in self.open.intersection(descriptors):
            self.open.remove(descriptor)
            os.close(descriptor)

    def has_ended(self):
        # type: () -> bool
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                is_killed = os.WIFSIGNALED(status)
                self.status = 128 + os.WTERMSIG(status) if is_killed else os.WEXITSTATUS(status)
        return self.status is not None

    def signal(self, number):
        # type: (int) -> bool
        try:
            os.killpg(self.pid, number)
        except OSError:
            return False
        return True

    def wait(self, seconds):
        # type: (float) -> None
        for _ in range(int(seconds / SHORT_PAUSE_SECONDS)):
            if self.has_ended():
                return
            time.sleep(SHORT_PAUSE_SECONDS)

    def hang_up(self):
        # type: () -> None
        """Ends the process group. Daemons and async jobs have left it, and live on.

        A process that is blocked in the kernel is waited for, since our lock stands for it.
        """
        self.close(list(self.open))
        deadline, number = time.time() + HANG_UP_SECONDS, int(signal.SIGHUP)
        while self.signal(number) and time.time() < deadline:
            number = 0
            time.sleep(SHORT_PAUSE_SECONDS)
            self.has_ended()
        while self.signal(signal.SIGKILL) and in_group(self.pid):
            time.sleep(POLL_SECONDS)

    def collect(self, channel, bell=None):
        # type: (Channel, Optional[int]) -> Tuple[bytes, bytes]
        """Its outputs. As with sshd, a terminal ends with the process, and pipes when closed.

        As soon as `bell` can be read, it returns what has come so far.
        """
        pieces = dict((output, []) for output in self.outputs)  # type: Dict[int, List[bytes]]
        if not self.has_terminal:
            self.close([self.input])
        left, pause = [output for output in self.outputs if output in self.open], 0.0002
        bells = [] if bell is None else [bell]
        while True:
            has_ended = (self.has_terminal or not left) and self.has_ended()
            if has_ended and not left:
                break
            pause = POLL_SECONDS if left else min(2 * pause, POLL_SECONDS)
            ready = channel.wait(left + bells, 0 if has_ended else pause)
            if ready == bells and (bells or has_ended):
                break
            for descriptor in set(ready).difference(bells):
                if descriptor == channel.reader:
                    channel.receive()  # a ping, or the end
                    continue
                pieces[descriptor].append(read_some(descriptor))
                if not pieces[descriptor][-1]:
                    left.remove(descriptor)
                    pause = 0.0001
        if not bells:
            self.close(list(self.open))
        streams = [b"".join(pieces[output]) for output in self.outputs]
        return streams[0], b"".join(streams[1:])


def run(work, terminal, channel):
    # type: (Callable[[], int], Optional[str], Channel) -> Tuple[int, bytes, bytes]
    """The status and the outputs. If the connection ends meanwhile, so does the process."""
    child = Child(work, terminal)
    try:
        output, errors = child.collect(channel)
    except BaseException:
        child.hang_up()
        raise
    return child.status or 0, output, errors
