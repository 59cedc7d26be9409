"""Lays out text so that nothing from the target can act on a terminal.

Styles travel as lone surrogates, which decoding never produces. So every line can be made harmless
at the end, and only then given its newline and colours.
"""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from objcscope import coverage

if TYPE_CHECKING:
    from objcscope.results import Envelope

WIDTH = 100
LONG_LISTING = 100
#: No line is broken between these, which enclose a command that the user may paste.
KEPT_WHOLE = "\u201c", "\u201d"
_UNBROKEN_SPACE = "\ud800"
_FIRST_LINES = 6
_LINES_A_PIECE = 500
_STYLES = {chr(0xD801 + index): code for index, code in enumerate((0, 1, 2, 31, 32, 33))}
_RESET, _BOLD, _DIM, _RED, _GREEN, _YELLOW = _STYLES
# Controls, line separators, direction overrides, bytes that a path could not decode, and the two
# characters that XML forbids, which Graphviz refuses.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\udc80-\udcff\ufffe\uffff]"
_PREDICTION = "A prediction from files: how things will stand after launch, before any swizzling."
_SWIFT = r"\b_Tt(?:G?C|P)\w+"


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda match: ascii(match[0])[1:-1], text)


def demangled(text: str) -> str:
    if "_Tt" not in text:
        return text
    from objcscope import _core

    return re.sub(_SWIFT, lambda match: _core.demangle_swift(match[0]) or match[0], text)


def bold(text: str) -> str:
    return _BOLD + text + _RESET


def dim(text: str) -> str:
    return _DIM + text + _RESET


def bad(text: str) -> str:
    return _RED + text + _RESET


def good(text: str) -> str:
    return _GREEN + text + _RESET


def notable(text: str) -> str:
    return _YELLOW + text + _RESET


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def folded(items: Sequence[str], most: int = 4, total: int = 0) -> list[str]:
    """At most so many, the last of which counts the rest. `total` counts any left out already."""
    total = max(total, len(items))
    if total <= min(most, len(items)):
        return list(items)
    shown = items[: most - 1]
    return [*shown, f"{total - len(shown):,} more"]


def series(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    text = _unstyled(text)
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each)
        for each in text
    )


class Page:
    def __init__(self, poll: Callable[[], None] = lambda: None) -> None:
        """`poll` is called now and then as a long page grows, and may raise to abandon it."""
        self.lines: list[str] = []
        self._blocks: dict[int, str] = {}  # By the line that stands for each.
        self._poll = poll
        self._polled_at = 0

    def _step(self) -> None:
        if len(self.lines) > self._polled_at + 2000:
            self._polled_at = len(self.lines)
            self._poll()

    def line(self, text: str) -> None:
        self._step()
        self.lines.append(demangled(text))

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def heading(self, text: str) -> None:
        self.gap()
        self.line(bold(text))

    def block(self, text: str) -> None:
        """Lines that the core has laid out and made harmless, with bold between \\1 and \\2."""
        self.gap()
        self._blocks[len(self.lines)] = text
        self.lines.append("block")

    def height(self) -> int:
        """How many lines it has, counted no further than it takes to be a long listing."""
        lines = len(self.lines)
        for text in self._blocks.values():
            lines += text.count("\n") if lines <= LONG_LISTING else 0
        return lines

    def prose(self, text: str, indent: int = 0, hanging: int = 0) -> None:
        text = printable(demangled(text))
        if KEPT_WHOLE[0] in text:
            whole = "{0}[^{0}{1}]*{1}".format(*KEPT_WHOLE)
            text = re.sub(whole, lambda match: match[0].replace(" ", _UNBROKEN_SPACE), text)
        lines = textwrap.wrap(
            text,
            WIDTH,
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + hanging),
            break_long_words=False,
            break_on_hyphens=False,
        )
        self.lines += (line.replace(_UNBROKEN_SPACE, " ") for line in lines)

    def paragraph(self, text: str) -> None:
        self.gap()
        self.prose(text)

    def table(self, rows: Iterable[Sequence[str]], indent: int = 2, widest: int = 44) -> None:
        """Aligns the columns. A cell wider than `widest` pushes its own row, not all of them."""
        cells = list(rows)
        whole = "".join(map("".join, cells))
        if "_Tt" in whole or not _unstyled(whole).isprintable():
            cells = [[printable(demangled(cell)) for cell in row] for row in cells]
        aligned = []
        for column in zip(*cells):
            sizes = list(map(columns, column))
            if (width := max(sizes)) > widest:
                width = max((size for size in sizes if size <= widest), default=widest)
            if width:
                aligned.append([cell + " " * (width - size) for cell, size in zip(column, sizes)])
        lines = map("  ".join, zip(*aligned)) if aligned else [""] * len(cells)
        self.lines += [(" " * indent + line).rstrip() for line in lines]
        self._step()

    def narrow(self, size: int, how: str) -> None:
        if size > LONG_LISTING:
            self.paragraph(dim(f"To narrow this, {how}."))

    def _lead_with(self, notice: str, result: Envelope) -> None:
        """Puts the notice first. A command that begins with its own is only given the cause."""
        top = Page()
        start = 0
        if _unstyled("".join(self.lines[:1])).startswith(coverage.INCOMPLETE):
            said = _unstyled("".join(self.lines[:_FIRST_LINES])).replace(" ", "")
            cause = "".join(each["message"] for each in coverage.gaps(result)[:1]).rstrip(".")
            if printable(demangled(cause)).replace(" ", "")[:WIDTH] in said:
                return
            # Its sentence may take more than a line.
            ends = (_unstyled(each).endswith(".") for each in self.lines[: _FIRST_LINES // 2])
            start = next((number for number, is_end in enumerate(ends, 1) if is_end), 1)
            top.prose(f"Cause: {coverage.cause(result)}.", hanging=2)
        else:
            top.prose(bad(notice), hanging=2)
            top.lines += [""] * any(self.lines[:1])
        self.lines[start:start] = top.lines
        self._blocks = {line + len(top.lines): text for line, text in self._blocks.items()}

    def footer(self, result: Envelope, statistics: bool) -> None:
        """What every answer ends with, and the notice that an incomplete one begins with."""
        if notice := coverage.notice(result):
            self._lead_with(notice, result)
        if result["prediction"]:
            self.paragraph(dim(_PREDICTION))
        if result["warnings"]:
            self.gap()
        for warning in result["warnings"]:
            self.prose(f"{notable('warning:')} {warning['message']}", hanging=2)
        if statistics:
            self.paragraph(f"{count(result['reads'], 'read')}, {result['bytes_read']:,} bytes")

    def pieces(self, colour: bool) -> Iterator[str]:
        """The finished text."""
        codes = {marker: f"\x1b[{code}m" if colour else "" for marker, code in _STYLES.items()}
        start = 0
        for line, block in self._blocks.items():
            yield _finished(self.lines[start:line], codes)
            has_bold = "\1" in block  # Far quicker than a replacement that finds nothing.
            yield (
                block.replace("\1", codes[_BOLD]).replace("\2", codes[_RESET])
                if has_bold
                else block
            )
            yield "\n"
            start = line + 1
        for first in range(start, len(self.lines), _LINES_A_PIECE):
            yield _finished(self.lines[first : first + _LINES_A_PIECE], codes)


def _unstyled(text: str) -> str:
    for marker in _STYLES:
        text = text.replace(marker, "")
    return text


def _finished(lines: list[str], codes: dict[str, str]) -> str:
    plain = _unstyled("".join(lines))
    # Nearly always there is nothing to escape, and compiling the pattern takes 2 ms.
    text = "\n".join([*(lines if plain.isprintable() else map(printable, lines)), ""])
    for marker, code in codes.items():
        text = text.replace(marker, code)
    return text
