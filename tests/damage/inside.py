"""Runs inside a debugger, for what must happen in the middle of a command or very many times."""

import itertools
import json
import os
import re
import signal
import time
from pathlib import Path

from objcscope.api import Scope
from objcscope.commands.run import run_line
from objcscope.commands.table import COMMANDS


def _run(scope, line, interrupted=lambda: False):
    name, _, rest = line.partition(" ")
    outcome = run_line("objc", COMMANDS[name], rest, scope, False, interrupted)
    return outcome.text, outcome.failed


def _has_exited(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def kill_during(debugger, pid, line, output):
    """Kills the program at the command's first report of progress."""
    killed = []

    def kill():
        if not killed:
            os.kill(pid, signal.SIGKILL)
            killed.append(pid)
            while not _has_exited(pid):
                time.sleep(0.01)
        return False

    scope = Scope.from_lldb(debugger) if debugger else Scope.from_gdb()
    Path(output).write_text(json.dumps([*_run(scope, line, kill), killed]))


def _writable_memory(inferior):
    """The program's and the runtime's data, and the first pages of each of malloc's regions."""
    maps = Path(f"/proc/{inferior.pid}/maps").read_text()
    rows = re.findall(r"^(\w+)-(\w+) rw.*(?:/main|/libobjc.so|/libLate.so)$", maps, re.M)
    rows += re.findall(r"^(6000\w{8})-(\w+) rw", maps, re.M)
    spans = ((int(a, 16), min(int(b, 16) - int(a, 16), 1 << 16)) for a, b in rows)
    return [bytes(inferior.read_memory(*each)) for each in spans]


def _steps(passed_over="$^"):
    """In GDB, steps through libobjc until the newest frame returns.

    To stop at each instruction takes minutes, so unless EVERY_INSTRUCTION is set it passes over
    most of those that leave memory as it was."""
    import gdb

    gdb.execute("set suppress-cli-notifications on")
    end, seen = gdb.newest_frame().older().pc(), None
    stride = 1 if os.environ.get("EVERY_INSTRUCTION") else 50
    for step in itertools.count():
        pc = gdb.newest_frame().pc()
        is_elsewhere = "libobjc" not in (gdb.solib_name(pc) or "")
        if pc != end and (is_elsewhere or re.match(passed_over, gdb.newest_frame().name() or "")):
            gdb.execute("finish", to_string=True)
            continue
        memory = _writable_memory(gdb.selected_inferior())
        if memory != seen or step % stride == 0 or pc == end:
            yield gdb.newest_frame().name()
        if pc == end:
            return
        seen = memory
        gdb.execute("stepi", to_string=True)


def step_to_return(watched, others, output):
    """At each step, runs the `watched` command as JSON and the next of `others` as text."""
    scope, turns = Scope.from_gdb(), itertools.cycle(others)
    rows = [[_run(scope, f"{watched} --json"), _run(scope, next(turns))] for _ in _steps()]
    Path(output).write_text(json.dumps(rows))


def ask_at_each_step(lines, every, closely, output):
    """Each of `lines` is asked at one step in `every`, and `closely` wherever a method list is
    changed. Gives each answer once, with the function in which it was first given."""
    scope, answers = Scope.from_gdb(), {line: {} for line in lines}
    # Inside malloc the heap's commands are incomplete, as tests/libmalloc shows. The other three
    # are searches, of thousands of instructions.
    passed_over = r"([mc]|re)alloc|free|uniqueSelector|objc_class::findMethod|inheritsDefaults"
    for step, function in enumerate(_steps(passed_over)):
        changes_list = re.match(
            r"method_list_t::fixUp|ListArray<method_list_t>::(attach|store)", function
        )
        for line in {*lines[step % every :: every], *(closely if changes_list else ())}:
            answers[line].setdefault(_run(scope, f"{line} --json")[0], function)
    Path(output).write_text(json.dumps(answers))
