"""The half of `objcscope run` that is inside LLDB. It sends a line of JSON for each event."""

from __future__ import annotations

import json
import os
import socket
import threading
from argparse import Namespace
from contextlib import suppress
from typing import Any

from objcscope.commands.lookup import command_named
from objcscope.commands.run import error_document, guarded, present, query
from objcscope.errors import Error
from objcscope.hosts.lldb import commands as registration
from objcscope.hosts.lldb import source
from objcscope.hosts.lldb.launched import Launched, Stop, Why
from objcscope.setup import exchange
from objcscope.source import Source


class _Run:
    def __init__(self, debugger: Any, request: dict[str, Any]) -> None:
        self._debugger, self._request = debugger, request
        self._name = os.path.basename(request["program"])
        self._link = socket.socket(fileno=request["link"])
        self._link.set_inheritable(False)
        self._is_abandoned = threading.Event()

    def send(self, **message: Any) -> None:
        with suppress(OSError):
            self._link.sendall(f"{json.dumps(message)}\n".encode())

    def _watch_link(self, program: Launched) -> None:
        """The shell's half sends nothing. The link closes when it is interrupted or killed."""
        with suppress(OSError):
            self._link.recv(1)
        self._is_abandoned.set()
        program.kill_group()

    def _query(self, name: str, args: Namespace) -> Any:
        scope = source.over(self._debugger, Source)
        return query(command_named(name), args, scope, self._is_abandoned.is_set)

    def _ask(self, name: str, fields: dict[str, Any], is_aside: bool = False) -> None:
        command, args, status = command_named(name), Namespace(**fields), 0

        def work() -> str:
            nonlocal status
            result = self._query(name, args)
            status = command.exit_status(result, args)
            return present(command, args, result, self._request["colour"] and not is_aside)

        outcome = guarded(work)
        text = outcome.text
        if outcome.failed:
            self.send(note=f"{name}: {text}")
            text, status = error_document(outcome) if args.json else "", 2
        if is_aside:
            self.send(aside=text)
        else:
            self.send(answer=text, status=status)

    def _tell_trouble(self, stop: Stop, asked: list[Any]) -> None:
        """Explains it, unless one of the commands that are about to run will."""
        request = self._request
        if stop.why is Why.CRASHED:
            note, (name, fields) = f"crashed: {stop.detail}", request["on_crash"]
        else:
            note = f"was still running after {request['timeout']:g} s, and has been paused"
            name, fields = request["on_hang"]
        self.send(note=f"{self._name} {note}", status=1)
        if not any(each == name and not given["operand"] for each, given in asked):
            self._ask(name, fields, is_aside=bool(request["commands"]))

    def _tell_end(self, program: Launched, stop: Stop, was_seen_exiting: bool) -> None:
        status = program.exit_status
        if self._is_abandoned.is_set():
            return
        if stop.detail:
            self.send(note=f"{self._name} was killed by {stop.detail}", status=1)
        elif status and not was_seen_exiting:
            # LLDB gives a fatal signal's number as the status.
            self.send(note=f"{self._name} ended abruptly, by signal or status {status}", status=1)
        else:
            fails = bool(status) and self._request["check"]
            self.send(note=f"{self._name} exited with status {status}", status=int(fails))

    def _follow(self, program: Launched) -> None:
        request = self._request
        for name, fields in request["traces"]:
            self._query(name, Namespace(**fields))
        program.launch()
        self.send(pid=program.pid)
        threading.Thread(target=self._watch_link, args=(program,), daemon=True).start()
        stop = program.run()
        if stop.why is Why.GONE:
            self._tell_end(program, stop, False)
            return
        if stop.why is Why.REACHED:
            self.send(note=f"{self._name} reached {request['at']}")
        elif stop.why is not Why.EXITING:
            self._tell_trouble(stop, request["commands"])
        elif not program.knows_function:
            raise Error(f"{self._name} has no function or method {request['at']}", "missing-symbol")
        elif request["at"]:
            self.send(note=f"{self._name} is about to exit, and never reached {request['at']}")
        for name, fields in request["commands"]:
            self._ask(name, fields)
        if stop.why is Why.EXITING:
            stop = program.finish()
            if stop.why is Why.GONE:
                self._tell_end(program, stop, True)
            else:
                self._tell_trouble(stop, [])

    def work(self) -> str:
        if problem := registration.objection():
            raise Error(problem.removeprefix("objcscope: "), "unsupported")
        program = Launched(self._debugger, self._request)
        try:
            self._follow(program)
        finally:
            program.kill()
        return ""


def answer(debugger: Any) -> None:
    run = _Run(debugger, exchange.request())
    outcome = guarded(run.work, collects=True)
    if outcome.failed:
        run.send(failure=outcome.text, kind=outcome.kind)
    run.send(done=True)
