"""Runs one of the selftest's programs in a batch LLDB, and types commands wherever it stops."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import lldb

from objcscope.errors import Error
from objcscope.hosts.lldb import commands as registration
from objcscope.setup import exchange

_BEFORE_LAUNCH = "before launch"  # A check may give this as its stop.


def _create(debugger: Any, program: str) -> Any:
    debugger.SetAsync(False)
    error = lldb.SBError()
    target = debugger.CreateTarget(program, None, None, True, error)
    if not target.IsValid():
        raise Error(f"LLDB cannot open the program: {error.GetCString()}")
    return target


def _launch(target: Any, facts: Path) -> Any:
    error = lldb.SBError()
    options = lldb.SBLaunchInfo(None)
    # Not LLDB's default, which also switches address randomisation off: containers forbid that.
    options.SetLaunchFlags(lldb.eLaunchFlagDebug)
    options.SetEnvironmentEntries([f"SELFTEST_FACTS={facts}"], True)
    process = target.Launch(options, error)
    if error.Fail():
        raise Error(f"LLDB cannot start the program: {error.GetCString()}")
    return process


def _ask(debugger: Any, context: Any, question: str) -> dict[str, Any]:
    process = context.GetProcess()
    stops = process.GetStopID(True)  # Counts the stops that end an expression, too.
    result = lldb.SBCommandReturnObject()
    debugger.GetCommandInterpreter().HandleCommand(f"objcscope {question} --json", context, result)
    return {
        "json": result.GetOutput() if result.Succeeded() else None,
        "error": (result.GetError() or "").removeprefix("error: ").strip(),
        "ran_code": process.GetStopID(True) != stops,
    }


def _note_stop(thread: Any, facts: Path) -> None:
    """At a breakpoint that a command set: the fact `breakpoint`, with its function and receiver."""
    frame = thread.GetFrameAtIndex(0)
    receiver = frame.FindRegister("arg1").GetValueAsUnsigned()
    with facts.open("a", encoding="utf-8") as file:
        file.write(f"breakpoint\t{frame.GetSymbol().GetName()}\t{receiver:#x}\n")


def _run(debugger: Any, program: str, facts: Path, plan: list[list[str]], replies: Any) -> None:
    def ask_all(label: str, context: Any, rows: list[list[str]]) -> None:
        for stop, question, each in plan:
            if stop == label:
                for subject in [row[1] for row in rows if row[0] == each] if each else [""]:
                    reply = _ask(debugger, context, question.format(subject))
                    replies.append(
                        {"stop": stop, "question": question, "subject": subject, **reply}
                    )

    target = _create(debugger, program)
    own = target.BreakpointCreateByName("stop_here", os.path.basename(program))
    ask_all(_BEFORE_LAUNCH, lldb.SBExecutionContext(target), [])
    process = _launch(target, facts)
    while process.GetState() == lldb.eStateStopped:
        at_breakpoint = (
            each for each in process if each.GetStopReason() == lldb.eStopReasonBreakpoint
        )
        thread = next(at_breakpoint, None)
        rows = [line.split("\t") for line in facts.read_text("utf-8", "replace").splitlines()]
        if thread is None:
            thread = process.GetSelectedThread()
            if rows and rows[-1][0] == "crash":
                ask_all(rows[-1][1], lldb.SBExecutionContext(thread.GetFrameAtIndex(0)), rows)
                return
            where = thread.GetFrameAtIndex(0).GetFunctionName()
            raise Error(f"the program stopped in {where}: {thread.GetStopDescription(200)}")
        if own.FindLocationByAddress(thread.GetFrameAtIndex(0).GetPC()).IsValid():
            label = next(row[1] for row in reversed(rows) if row[0] == "stop")
            ask_all(label, lldb.SBExecutionContext(thread.GetFrameAtIndex(1)), rows)
            if ["last"] in rows:
                return
        else:
            _note_stop(thread, facts)
        process.Continue()
    if process.GetState() != lldb.eStateExited or process.GetExitStatus():
        status = f"{process.GetExitStatus()} {process.GetExitDescription() or ''}".strip()
        raise Error(f"the program ended with status {status}")


def answer(debugger: Any) -> None:
    program, facts, plan = exchange.request()
    replies: list[dict[str, Any]] = []
    problem = registration.objection()
    try:
        if not problem:
            _run(debugger, program, Path(facts), plan, replies)
    except Error as error:
        problem = str(error)
    debugger.GetSelectedTarget().GetProcess().Kill()
    exchange.reply({"problem": problem, "replies": replies})
