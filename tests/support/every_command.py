"""A line for every command, made from the table, so that no test can miss a new one."""

from __future__ import annotations

from objcscope.commands.table import COMMANDS
from support.programs import REPO

SNAPSHOT = REPO / "tests" / "snapshots" / "version-1-process.json"


def every_command(cls: str, obj: str, selector: str, send: str | None = None) -> list[str]:
    """Each with its operand, and also without where that is optional.

    Those that set breakpoints are left out: they answer on no core, and change what happens next.
    """
    operands = {
        "": None,
        "N": None,
        "GLOB": None,
        "CLASS": cls,
        "CLASS|GLOB": cls,
        "OBJECT": obj,
        "OBJECT|CLASS": cls,
        "ADDRESS": obj,
        "METHOD": f"-[{cls} {selector}]",
        "SEND": send,
        "NAME [CLASS": f"NSObject {cls}",
        "FILE [FILE": str(SNAPSHOT),
    }
    lines = []
    for name, command in COMMANDS.items():
        if command.needs_live:
            continue
        operand = operands[command.operand.strip("[]")]
        if operand:
            lines.append(f"{name} {operand}")
        if command.operand[:1] in "[":
            every_class = any("--all" in each.flags for each in command.options)
            lines.append(name + " --all" * every_class)
    return lines
