"""The layer that `objc trace` and `objc break` set their breakpoints with."""

import json

import pytest

from support.debuggers import HOSTS, debug
from support.points import count_points
from support.programs import build, image


def script(session, function, *arguments):
    python, debugger = ("python", "None") if session.host == "gdb" else ("script", "lldb.debugger")
    call = f"s.{function}({', '.join([debugger, *arguments])})"
    session.command(f"{python} import live.breakpoint_scripts as s; {call}")


def seen(session):
    script(session, "save")
    return json.loads((session.folder / "seen.json").read_text())


@pytest.mark.parametrize("host", HOSTS)
def test_callbacks_from_launch_to_exit(host):
    with debug(build(image("breakpoints")), host) as session:
        script(session, "calls")
        script(session, "failing")
        session.run_to("start")
        assert seen(session)[-1] == ["class", *session.output.values("class")]

        script(session, "writes", *session.output.values("counter"))
        script(session, "stop_at_one", *session.output.values("triangle"))
        ((_, number),) = seen(session)
        listing = session.command("info breakpoints" if host == "gdb" else "breakpoint list")
        numbers = [line.split()[0].rstrip(":") for line in listing.splitlines() if line.strip()]
        assert [each for each in numbers if each.isdigit()][1:] == [str(number)]

        session.resume()
        assert session.function == "triangle"
        so_far = seen(session)
        so_far.remove(["ended", "failed"])
        assert so_far == [["call", n, ["triangle"] * (3 - n) + ["main"]] for n in (3, 2, 1)]

        session.run_to("end")
        assert seen(session) == [
            ["call", 0, ["triangle"] * 3 + ["main"]],
            *(["return", n, total] for n, total in enumerate([0, 1, 3, 6])),
            *(["write", value, "main"] for value in (5, 10)),
            ["ended", "closed"],
        ]
        assert session.finish().values("sum") == ["6", "1"]
        assert seen(session)[-2:] == [["ended", "exited"]] * 2
        assert count_points(session) == 0


@pytest.mark.parametrize("host", ["lldb", "gdb"])
def test_a_new_run_removes_the_points_of_the_last(host):
    with debug(build(image("breakpoints")), host) as session:
        session.run_to("start")
        script(session, "calls")
        script(session, "writes", *session.output.values("counter"))
        session.command("kill")
        session.delete_breakpoints()
        session._start()
        assert session.function is None
        assert seen(session) == [["ended", "exited"]] * 2
        assert count_points(session) == 0
