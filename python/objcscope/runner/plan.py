"""From the command line of `objcscope run` to a request. Every slip is found before the launch."""

from __future__ import annotations

import math
import os
import shutil
from itertools import takewhile
from typing import Any

from objcscope.commands import arguments
from objcscope.commands.command import Option
from objcscope.commands.lookup import command_named
from objcscope.commands.run import HELP_FLAGS, check_output
from objcscope.errors import Error

#: A command's name, and its parsed arguments.
Question = tuple[str, dict[str, Any]]

OPTIONS = (
    Option(("-c", "--command"), "what you would type after `objc`; may be repeated", "COMMAND"),
    Option(("--at",), "stop at the first call of this function or method", "FUNCTION"),
    Option(("--trace",), "start this trace before the launch, as in 'load initialize'", "KINDS"),
    Option(("--timeout",), "pause the program after this long, and explain the hang", "SECONDS"),
    Option(("--env",), "set a variable for the program alone; may be repeated", "NAME=VALUE"),
    Option(("--check",), "exit 1 if the program's own status is not 0"),
    Option(("--json",), "give --json to every command"),
)
SUMMARY = "Run a program, and ask about it where it crashes, hangs or is about to exit."
USAGE = "objcscope run [--at FUNCTION] [-c 'COMMAND']... -- PROGRAM [ARG...]"
DETAILS = """\
The commands run once, at the first of those stops. Only their answers go to
standard output; the program's own output goes to standard error. A crash is
always explained, and so is a hang. The exit status is the worst of the
commands', at least 1 after a crash or a hang, and 2 if they could not run.
`leaks` only reports, so to fail on a retain cycle give `audit --heap`."""
EXAMPLES = (
    "objcscope run -- ./tests",
    "objcscope run --timeout 60 -c 'audit --heap --baseline accepted.json' -- ./tests",
    "objcscope run --at main --trace load -- ./tool",
    "objcscope run --at '-[Cart checkout]' -c 'object self' -- ./tool",
)
HELP = "\n".join(
    [
        f"{SUMMARY}\n\nUsage: {USAGE}\n\n{DETAILS}\n",
        *(f"  {each.spelling:21}  {each.help}" for each in OPTIONS),
        "\nExamples:",
        *(f"  {each}" for each in EXAMPLES),
        "",
    ]
)


def wants_json(words: list[str]) -> bool:
    return any("--json" in each.split() for each in takewhile("--".__ne__, words))


def _split(words: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    """Not argparse, which takes a value such as -[Cart checkout] for a flag."""
    known = {flag: each for each in OPTIONS for flag in each.flags}
    given: dict[str, list[str]] = {each.flags[-1]: [] for each in OPTIONS}
    rest = list(words)
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word == "--":
            break
        if word in HELP_FLAGS:
            return {}, []
        flag, equals, value = word.partition("=")
        option = known.get(flag)
        if option is None or (equals and not option.value):
            raise Error(f"run has no flag {word}; see `objcscope run --help`")
        if option.value and not equals:
            if rest[:1] in ([], ["--"]):
                raise Error(f"{flag} needs {option.value}; see `objcscope run --help`")
            value = rest.pop(0)
        given[option.flags[-1]].append(value)
    return given, rest


def _question(line: str, as_json: bool) -> Question:
    words = arguments.split(line)
    name, *words = (words[1:] if words[:1] in (["objc"], ["objcscope"]) else words) or [""]
    command = command_named(name)
    if name == "break":
        raise Error("`break` is for a debugger's prompt; give --at FUNCTION")
    args = arguments.parse("objc", command, ["--json"] * as_json + words)
    args.program = "objc"  # The process will be gone, so what is suggested is for a debugger.
    check_output(command, args)
    return name, vars(args)


def _starts_trace(question: Question) -> bool:
    return question[0] == "trace" and question[1]["operands"][:1] == ["start"]


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise Error(f"--timeout takes a number of seconds, not '{text}'")


def _program(name: str) -> str:
    path = name if "/" in name else shutil.which(name)
    if path is None or not os.path.exists(path):
        hint = f"; for the one in this folder, give ./{name}" if os.path.exists(name) else ""
        raise Error(f"cannot find the program {name}{hint}")
    if not os.access(path, os.X_OK):
        raise Error(f"{name} is not executable")
    return os.path.abspath(path)


def parse(words: list[str]) -> dict[str, Any] | None:
    """None if help was asked for."""
    given, program = _split(words)
    if not given:
        return None
    if not program:
        raise Error("PROGRAM is missing, as in `objcscope run -c leaks -- ./tests`")
    for flag in ("--at", "--timeout"):
        if len(given[flag]) > 1:
            raise Error(f"give {flag} once")
    for each in given["--env"]:
        if each.find("=") < 1:
            raise Error(f"--env takes NAME=VALUE, not '{each}'")
    for each in (*program, *given["--env"], *given["--at"]):
        if each.encode(errors="replace").decode() != each:
            raise Error(f"LLDB takes only UTF-8, which {each!r} is not")
    as_json = bool(given["--json"])
    lines = [*(f"trace start {each}" for each in given["--trace"]), *given["--command"]]
    questions = [_question(each, as_json) for each in lines]
    traces = list(filter(_starts_trace, questions))
    commands = [each for each in questions if not _starts_trace(each)]
    if traces and not commands:
        commands = [_question("trace show", as_json)]
    if given["--at"] and not commands:
        raise Error("say what to ask there, as in `objcscope run --at main -c load -- ./tool`")
    return {
        "program": _program(program[0]),
        "arguments": program[1:],
        "environment": given["--env"],
        "at": next(iter(given["--at"]), None),
        "timeout": next(map(_seconds, given["--timeout"]), None),
        "check": bool(given["--check"]),
        "traces": traces,
        "commands": commands,
        "on_crash": _question("explain", as_json and not commands),
        "on_hang": _question("locks", as_json and not commands),
    }
