"""Keeps one marked line in a debugger's init file, and every other byte as it was."""

from __future__ import annotations

import re
from pathlib import Path

from objcscope.errors import Error

# Neither debugger has trailing comments, but the line is Python, which does.
_MARK = b"  # added by objcscope install"
_MADE_FILE = b", with this file"
_OURS = re.compile(
    rb"^[ \t]*(?:script|python) [^\r\n]*%s(%s)?[ \t]*(\r?\n|\Z)" % (_MARK, _MADE_FILE), re.MULTILINE
)


def _read(path: Path) -> bytes | None:
    if not path.exists():
        return None
    text = path.read_bytes()
    if b"\0" in text:
        raise Error("it is not UTF-8 text (it holds NUL bytes, as UTF-16 does); save it as UTF-8")
    return text


def _write(path: Path, text: bytes) -> None:
    """In place, to keep links, owner and mode; never emptied first, in case the disk is full."""
    path.touch()
    with path.open("r+b") as file:
        file.write(text)
        file.truncate()


def _without(text: bytes, lines: list[re.Match[bytes]]) -> bytes:
    for line in reversed(lines):
        start = line.start()
        if start and not line[2]:  # The file had no last newline, and we added one before ours.
            start -= 1
        text = text[:start] + text[line.end() :]
    return text


def add(path: Path, command: str) -> bool:
    """Appends the line, or brings it up to date where it stands. False if it already was."""
    before = _read(path)
    text = before or b""
    line = command.encode("ascii") + _MARK
    ours = list(_OURS.finditer(text))
    if ours:
        first, *copies = ours
        text = _without(text, copies)
        text = text[: first.start()] + line + (first[1] or b"") + first[2] + text[first.end() :]
    elif before is None:
        text = line + _MADE_FILE + b"\n"
    elif text.endswith(b"\n") or not text:
        text += line + b"\n"
    else:
        text += b"\n" + line
    if text != before:
        _write(path, text)
    return text != before


def remove(path: Path) -> bool:
    """False if the file has no such line."""
    text = path.read_bytes() if path.exists() else b""
    ours = list(_OURS.finditer(text))
    if not ours:
        return False
    text = _without(text, ours)
    if not text and ours[0][1] and not path.is_symlink():
        path.unlink()
    else:
        _write(path, text)
    return True
