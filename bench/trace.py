"""What an event of `objc trace` costs, against a breakpoint callback that does nothing."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

from bench.programs import FOLDER, OBJC_CC, ROOT, run
from bench.session import GDB, PYTHON, saved_by, with_python
from bench.table import duration, markdown

_HOSTS = (PYTHON, GDB)  # The plugin's breakpoints are those of the Python host.
_BATCH, _CLASSES, _MANY = 25, 250, 10_000
_CLASS = """
@interface Class{0} : NSObject
@end
@implementation Class{0}
#if LOADS
+ (void)load {{ loaded(); }}
#endif
+ (void)initialize {{}}
- (void)first {{}}
- (void)second {{}}
@end
@implementation Class{0} (Extra)
- (void)extra {{}}
@end
"""


class _Row(NamedTuple):
    title: str
    mode: str  # One of those in trace.m.
    kind: str
    stops: int
    is_long: bool = False


_ROWS = (
    _Row("`assoc`", "assoc", "assoc", 1, is_long=True),
    _Row("`retain`", "retain", "retain watched", 1),
    _Row("`swizzle`, an exchange", "exchange", "swizzle", 1),
    _Row("`swizzle`, a replacement", "replace", "swizzle", 2),
    _Row("`load`", "load", "load", 2),
    _Row("`initialize`", "initialize", "initialize", 2),
    _Row("`initialize`, sent by the app to one class", "repeat", "initialize", 2, is_long=True),
    _Row("`swizzle`, an exchange, with names to look up", "new-exchange", "swizzle", 1),
    _Row("`swizzle`, an added method, with a name to look up", "add", "swizzle", 2),
    _Row("`category`, which reads the class's lists twice", "category", "category", 2),
)


def _build(loads: bool) -> Path:
    """A class with a +load is realized at launch, and so would have its category already."""
    folder = FOLDER / "trace"
    folder.mkdir(parents=True, exist_ok=True)
    classes = "".join(map(_CLASS.format, range(_CLASSES + 1)))
    (folder / "classes.h").write_text(classes, encoding="utf-8")
    # Under its own name, LLDB takes it for GNUstep's, which slows every stop and flatters a ratio.
    shutil.copy(run(OBJC_CC, "--print-runtime").strip(), folder / "libobjc.A.dylib")
    app, flags = folder / f"App{loads:d}", [f"-DBATCH={_BATCH}", f"-DLOADS={loads:d}"]
    run(OBJC_CC, "-w", *flags, f"-I{folder}", ROOT / "bench" / "trace.m", "-o", app)
    return app


def _session(host: str, app: Path, mode: str, kind: str, events: int) -> tuple[list[str], Any]:
    """What the program printed, and the trace."""
    with tempfile.TemporaryDirectory() as folder:
        printed, result = Path(folder, "printed"), Path(folder, "trace.json")
        if host == GDB:
            empty = "type('Empty', (gdb.Breakpoint,), {'stop': lambda _: False})('do_nothing')"
            commands, launch = [f"python {empty}"], f"run >'{printed}'"
        else:
            commands = ["b do_nothing", "breakpoint command add -s python -o 'return False'"]
            runtime = app.with_name("libobjc.A.dylib")
            launch = f"process launch -E HAS_STUB=1 -E 'LD_PRELOAD={runtime}' -o '{printed}'"
        start = f"objc trace start {kind}"
        commands += ["b made_watched", launch, start, "c"] if mode == "retain" else [start, launch]
        commands.append(f"objc trace show --json --output '{result}'")
        command = [*with_python(host, "pass", commands), str(app)]
        trace = saved_by(host, command, {"MODE": mode, "EVENTS": str(events)}, result)
        return printed.read_text(encoding="utf-8").splitlines(), trace


def _cost(host: str, app: Path, row: _Row, many: int) -> str:
    events = many if row.is_long else _CLASSES
    lines, trace = _session(host, app, row.mode, row.kind, events)
    recorded = len(trace["events"]) + trace["dropped"]
    if trace["state"] != "exited" or not events < recorded < events + 5:
        raise RuntimeError(f"{host} recorded {recorded} of {events} events of {row.title}")
    batches = [[float(word) for word in line.split()[1:]] for line in lines]
    ratio = median(event / empty for event, empty in batches)
    cell = f"**{ratio:.1f}×** of {median(empty for _, empty in batches) * 1e3:.2f} ms"
    if not row.is_long:
        return cell
    tenth = len(batches) // 10
    first, last = (mean(event for event, _ in part) for part in (batches[:tenth], batches[-tenth:]))
    return f"{cell}; growth {last / first:.2f}×"


def _accuracy(app: Path) -> str:
    rows: dict[str, list[str]] = {}
    for host in _HOSTS:
        lines, trace = _session(host, app, "slow", "load", 0)
        ranked = sorted(trace["events"], key=lambda each: -each["own_seconds"])
        for line, event in zip(lines, ranked):
            _, seconds, name = line.split(" ", 2)
            if name != event["description"]:
                raise RuntimeError(f"{host} ranks {event['description']} where {name} belongs")
            own, real = event["own_seconds"], float(seconds)
            cell = f"{duration(own)} for {duration(real)}, {own / real - 1:+.1%}"
            rows.setdefault(f"`{name}`", []).append(cell)
    table = [[name, *cells] for name, cells in rows.items()]
    return markdown("A trace's times, against the program's own", ["Call", *_HOSTS], table)


def tables(quick: bool) -> str:
    apps, many = {loads: _build(loads) for loads in (False, True)}, _MANY // (10 if quick else 1)
    rows = [
        [row.title, str(row.stops)]
        + [_cost(host, apps[row.mode == "load"], row, many) for host in _HOSTS]
        for row in _ROWS
    ]
    costs = markdown("An event, against an empty callback", ["Event", "Stops", *_HOSTS], rows)
    return f"{costs}\n{_accuracy(apps[True])}"
