"""clushible's launcher, as ps shows it. This reads the package from standard input and starts it.

Arguments: the line that tells the controller to send, and the size of what it then sends.
"""

import importlib.util
import os
import sys
from typing import Any, Dict


class Sources:
    """Imports the package from memory, so that the launcher can choose where it is unpacked."""

    def __init__(self, files: Dict[str, str]) -> None:
        self.files = files

    def find_spec(self, name: str, *_: object) -> Any:
        if name.split(".")[0] != "clushible_runner":
            return None
        loader: Any = self
        is_package = name.replace(".", "/") + "/__init__.py" in self.files
        return importlib.util.spec_from_loader(name, loader, is_package=is_package)

    def create_module(self, _: object) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        path = module.__name__.replace(".", "/") + ".py"
        if path in self.files:
            exec(compile(self.files[path], path, "exec"), module.__dict__)


def main() -> None:
    os.write(1, f"\n{sys.argv[1]}\n".encode())
    data = b""
    while len(data) < int(sys.argv[2]):
        piece = os.read(0, int(sys.argv[2]) - len(data))
        if not piece:
            return
        data += piece
    files = dict(part.split("\n", 1) for part in data.decode().split("\f")[1:])
    finder: Any = Sources(files)
    sys.meta_path.insert(0, finder)
    importlib.import_module("clushible_runner.launcher.relay").main(files)


if __name__ == "__main__":
    main()
