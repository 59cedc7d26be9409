"""`objcscope run` on a Mach-O program, which LLDB takes for a Darwin process."""

import contextlib
import json
import os
import shlex
import subprocess

import pytest

from darwin_lldb.debugserver import Settings
from darwin_lldb.server import Server
from support.matrix import column
from support.programs import BUILD, REPO, Variant, build, image
from support.session import OBJCSCOPE


@pytest.fixture
def run(tmp_path):
    program = build(image("endings", "darwin", "-fobjc-arc", "-Os"), Variant(format="macho")).path
    packets = []
    server = Server(program, BUILD, Settings(environment=dict(os.environ)), packets.append)
    script = (
        f"script import sys; sys.path.append({str(REPO / 'fixtures')!r}); "
        "from darwin_lldb.driver import take_launches; "
        f"take_launches({str(server.path)!r}, {server.target_commands[1:]!r})"
    )
    lldb = tmp_path / "lldb"
    lldb.write_text(f'#!/bin/sh\nexec lldb-19 -O {shlex.quote(script)} "$@"\n')
    lldb.chmod(0o755)

    def run(how, *flags):
        done = subprocess.run(
            [OBJCSCOPE, "run", "--json", *flags, "--", program, how],
            env={**os.environ, "OBJCSCOPE_LLDB": str(lldb)},
            input="",
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert f"began {how}" in done.stderr, done.stderr
        assert not server.failure and not [each for each in packets if each.runs_code]
        return done.returncode, json.loads(done.stdout), done.stderr

    with contextlib.closing(server):
        yield run


@pytest.mark.parametrize(
    ("how", "cause", "selector"),
    [("abort", "SIGABRT", "vanish"), ("fault", "EXC_BAD_ACCESS", "next")],
)
def test_a_crash(run, how, cause, selector):
    status, answer, notes = run(how)
    assert (status, answer["selector"]) == (1, selector)
    assert f"main crashed: {cause}" in notes


@pytest.mark.parametrize(("how", "kinds"), [("leak", ["retain-cycle"]), ("clean", [])])
def test_an_exit(run, how, kinds):
    status, answer, notes = run(how, "-c", "audit --kind retain-cycle")
    assert (status, column(answer["findings"], "kind")) == (len(kinds), kinds)
    assert answer["complete"] and "main exited with status 0" in notes


def test_a_deadlock(run):
    status, answer, _ = run("deadlock", "--timeout", "5")
    assert (status, len(answer["deadlocks"])) == (1, 1)
