"""What a debugger has set, including what it hides from the user."""

import re


def count_points(session) -> int:
    """The breakpoints and watchpoints that the user or a script has made."""
    if session.host == "gdb":
        rows = session.command("maint info breakpoints")
        return len(re.findall(r"^-?\d+ +(breakpoint|hw watchpoint) ", rows, re.MULTILINE))
    target = "lldb.debugger.GetSelectedTarget()"
    count = f"{target}.GetNumBreakpoints() + {target}.GetNumWatchpoints()"
    session.command(f"script import pathlib; pathlib.Path('count').write_text(str({count}))")
    return int((session.folder / "count").read_text())
