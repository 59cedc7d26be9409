"""A trace as a timeline in the Trace Event format, which ui.perfetto.dev opens."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from objcscope.tracing.text import place

if TYPE_CHECKING:
    from objcscope.results import TraceEvent, TraceResult

_PROCESS = 1
_DETAILS = ("image", "own_seconds", "error_seconds", "paused", "trigger", "before", "after")


def _microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


class _Track:
    """One thread's slices. Perfetto nests them by time alone, and sorts those that begin together
    by their lengths, so each beginning and each end is given a microsecond of its own."""

    def __init__(self) -> None:
        self._now = -1
        self._open: list[tuple[TraceEvent, dict[str, Any]]] = []

    def _advance(self, seconds: float) -> int:
        self._now = max(_microseconds(seconds), self._now + 1)
        return self._now

    def close(self, until: TraceEvent | None = None) -> None:
        """Ends the calls that this event is not in. Its own parent may have been filtered out."""
        while self._open:
            call, entry = self._open[-1]
            end = call["start"] + (call["seconds"] or 0)
            parent, start = (until["parent"] or 0, until["start"]) if until else (0, end)
            if parent == call["number"] or (parent > call["number"] and start < end):
                return
            entry["dur"] = self._advance(end) - entry["ts"]
            self._open.pop()

    def add(self, event: TraceEvent) -> dict[str, Any]:
        self.close(event)
        fields: dict[str, Any] = dict(event)
        details = {key: fields[key] for key in _DETAILS if fields[key]}
        if event["backtrace"]:
            details["backtrace"] = [place(each) for each in event["backtrace"]]
        entry: dict[str, Any] = {
            "name": event["description"],
            "cat": event["kind"],
            "args": details,
        }
        entry.update(pid=_PROCESS, tid=event["thread"], ts=self._advance(event["start"]))
        if event["seconds"] is None:
            entry.update(ph="i", s="t")
        else:
            entry["ph"] = "X"
            self._open.append((event, entry))
        return entry


def timeline(result: TraceResult) -> str:
    events = result["events"]
    names = [("process_name", 0, "objc trace")]
    names += [("thread_name", n, f"thread {n}") for n in sorted({e["thread"] for e in events})]
    labels = [
        {"ph": "M", "name": what, "pid": _PROCESS, "tid": thread, "args": {"name": name}}
        for what, thread, name in names
    ]
    tracks: dict[int, _Track] = defaultdict(_Track)
    slices = [tracks[each["thread"]].add(each) for each in events]
    for track in tracks.values():
        track.close()
    document = {
        "traceEvents": labels + slices,
        "displayTimeUnit": "ms",
        "otherData": {"warnings": [each["message"] for each in result["warnings"]]},
    }
    return json.dumps(document) + "\n"
