"""A trace as a timeline in the Trace Event format, which ui.perfetto.dev opens."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from objcscope.tracing.text import place

if TYPE_CHECKING:
    from objcscope.results import TraceEvent, TraceResult

_PROCESS = 1
_DETAILS = ("image", "own_seconds", "error_seconds", "paused", "trigger", "before", "after")


def _microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


def _slice(event: TraceEvent, ends: dict[int | None, int]) -> dict[str, Any]:
    fields: dict[str, Any] = dict(event)
    details = {key: fields[key] for key in _DETAILS if fields[key]}
    if event["backtrace"]:
        details["backtrace"] = [place(each) for each in event["backtrace"]]
    start = _microseconds(event["start"])
    entry: dict[str, Any] = {"name": event["description"], "cat": event["kind"], "args": details}
    entry = {**entry, "pid": _PROCESS, "tid": event["thread"]}
    # Rounding must not let a call outlast the one that it is in, or Perfetto drops it.
    last = ends.get(event["parent"], 2**63)
    if event["seconds"] is None:
        return {**entry, "ph": "i", "s": "t", "ts": min(start, last)}
    ends[event["number"]] = min(_microseconds(event["start"] + event["seconds"]), last)
    start = min(start, ends[event["number"]])
    return {**entry, "ph": "X", "ts": start, "dur": ends[event["number"]] - start}


def timeline(result: TraceResult) -> str:
    events = result["events"]
    names = [("process_name", 0, "objc trace")]
    names += [("thread_name", n, f"thread {n}") for n in sorted({e["thread"] for e in events})]
    labels = [
        {"ph": "M", "name": what, "pid": _PROCESS, "tid": thread, "args": {"name": name}}
        for what, thread, name in names
    ]
    ends: dict[int | None, int] = {}
    document = {
        "traceEvents": labels + [_slice(each, ends) for each in events],
        "displayTimeUnit": "ms",
        "otherData": {"warnings": [each["message"] for each in result["warnings"]]},
    }
    return json.dumps(document) + "\n"
