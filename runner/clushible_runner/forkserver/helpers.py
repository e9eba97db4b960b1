"""Further servers on this node: under `become`, or with another Python or start-up environment.

One is started by the command that Ansible would run. It then talks to this server over a socket,
so that nothing of a task passes through sudo, which may log its input. Each proves itself to the
other with a token that serves once.
"""

import binascii
import os
import socket

from .channel import Channel, read_some, readable, write_all
from .child import Child, execute

if False:
    from typing import Any, Dict, Optional

    from .channel import Header

TOKEN_BYTES = 32


class Helper(object):
    def __init__(self, child, connection):
        # type: (Child, Any) -> None
        self.child = child
        self.connection = connection
        self.channel = Channel(connection.fileno(), connection.fileno())
        # A process of such a user would keep a later task from changing or removing that user.
        self.is_guest = self.channel.receive()[0]["user"] not in (0, os.getuid())

    def close(self):
        # type: () -> None
        """The helper ends its own child and then exits: we may lack the right to signal it."""
        self.connection.shutdown(socket.SHUT_WR)
        while read_some(self.channel.reader):
            pass
        self.connection.close()
        self.child.wait(2)
        self.child.hang_up()


def accept(listener, expected):
    # type: (Any, bytes) -> Any
    """Any user can connect, and is not waited for long."""
    connection = listener.accept()[0]
    if readable([connection.fileno()], 2) and read_some(connection.fileno()) == expected:
        return connection
    connection.close()
    return None


def start(header, program, login, runner):
    # type: (Header, bytes, Dict[bytes, bytes], Channel) -> Optional[Helper]
    """Until it has connected, the runner sees its output and answers a password prompt."""
    theirs, ours = (binascii.hexlify(os.urandom(TOKEN_BYTES // 2)) for _ in range(2))
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(b"\0" + header["address"].encode("ascii"))
        listener.listen(8)
    except socket.error:
        return None
    child = Child(lambda: execute(header["command"].encode("utf-8"), login), header["terminal"])
    outputs, said, helper = list(child.outputs), b"", None
    try:
        while outputs and not helper:
            ready = runner.wait(outputs + [listener.fileno()])
            for output in set(ready).intersection(outputs):
                piece = read_some(output)
                runner.send("output", piece)
                said += piece
                if not piece:
                    outputs.remove(output)
                elif header["ready"].encode("ascii") in said:
                    write_all(child.input, theirs + b" " + ours + b"\n")
                    said = b""
            if runner.reader in ready:
                message, body = runner.receive()
                if message["op"] == "give up":
                    break
                write_all(child.input, body)
                runner.send("output")  # so that the runner looks at its clock
            connection = listener.fileno() in ready and accept(listener, theirs)
            if connection:
                connection.sendall(ours + program)
                helper = Helper(child, connection)
    finally:
        listener.close()
        if not helper:
            child.hang_up()
    return helper
