"""One command by its name. A shell would spend a fifth of a quick answer on importing them all."""

from __future__ import annotations

import importlib
import importlib.util
import keyword

from objcscope.commands.command import Command
from objcscope.errors import Error


def command_named(name: str) -> Command:
    module = f"objcscope.commands.{name}{'_' * keyword.iskeyword(name)}"
    if name.isalpha() and importlib.util.find_spec(module):
        command: Command | None = getattr(importlib.import_module(module), "COMMAND", None)
        if command and command.name == name:
            return command
    raise Error(f"there is no command '{name}'; `objcscope --help` lists them")
