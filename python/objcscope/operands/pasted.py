"""Finds the method, class or object in what people paste: logs, backtraces and source."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from objcscope.errors import Error
from objcscope.operands.chains import last_step
from objcscope.operands.swift_selectors import SwiftName

if TYPE_CHECKING:
    from objcscope.results import Side

SIDES: dict[str, Side] = {"+": "class", "-": "instance"}
MAX_LENGTH = 20_000

# The patterns are compiled on first use, since most commands need none of them.
_CATEGORY = r"\([\w$|+ ]*\)"
_SYMBOL = rf"(?P<sign>[-+])\[(?P<cls>[\w$.]+)(?:{_CATEGORY})? (?P<selector>[\w$.:]+)\]"
_SENT = r"(?:selector|message) sent to (?:deallocated )?(?:instance|class)"
_FRAME = r"""(?x)
    frame\ \#\d+:                        # LLDB
  | (?<![\w.+-])[\w.+-]+`[-+@\w]        # LLDB, from the image's name on
  | ^\W*\#\d+\s                         # GDB
  | ^\W*\d+\s+\S.*?\s0x[0-9a-fA-F]+\s   # A crash report
  | [-+]\[[^][]*\]\s\+\s\d+             # The same, from the symbol on
"""
_SWIFT_FUNCTION = r"(?<![\w.$])(?P<cls>(?:\w+\.)*?\w+)\.(?P<base>\w+)"
_TYPED = rf"""(?x) ["']?\s*(?P<sign>[-+]?)\s*\[?\s*(?P<subject>.+?)(?:(?<=\w){_CATEGORY})?\s+
    (?P<late_sign>[-+]?)
    (?P<selector>[@\#]selector\(.*\)|[\w$.:]+|\w+\((?:\w+:)*\))\s*\]?\s*;?["']?"""


class Method(NamedTuple):
    subject: str
    side: Side | None
    #: A selector, or readings of one (the last is the default), or the name that Swift has for it.
    selector: str | tuple[str, ...] | SwiftName


def is_output(line: str) -> bool:
    """Whether a program printed it, so that its quotes and dashes mean nothing."""
    if len(line) > MAX_LENGTH or not re.search(r"[\[`#]|0x", line):
        return False
    return bool(re.search(_SENT, line) or re.search(_FRAME, line) or _is_in_prose(line))


def _is_in_prose(line: str) -> bool:
    return bool(re.search(r"(?:\]|\*\*\*|reason:|selector|failure in)\s+'?" + _SYMBOL, line))


def _symbol_in(line: str) -> re.Match[str] | None:
    """A log may name other methods ahead of the one that was sent."""
    return re.search(rf"{_SYMBOL}: \w*\s?{_SENT}", line) or re.search(_SYMBOL, line)


def _swift_frame(line: str) -> Method | None:
    line = line.partition("`")[2] or re.split(r"0x[0-9a-fA-F]+\s", line, maxsplit=1)[-1]
    match = re.search(rf"{_SWIFT_FUNCTION}(?:\.(?P<accessor>[gs]etter)\b|\()", line)
    if not match:
        return None
    cls, base = match["cls"], match["base"].replace("__allocating_", "")
    side: Side | None = "class" if re.search(r"\bstatic ", line[: match.start()]) else None
    if match["accessor"]:
        return Method(cls, side, SwiftName.of_property(base, match["accessor"]))
    # LLDB shows the arguments' values in place of their labels.
    labels = re.match(r"((?:\w+:)*)\)", line[match.end() :])
    return Method(cls, side, SwiftName(base, tuple(labels[1].split(":")[:-1]) if labels else None))


def _swift_source(text: str) -> Method | None:
    """Foo.foo(_:), or the same in #selector(), where the class may be left out."""
    wrapped = re.fullmatch(r"#selector\(\s*(?:([gs]etter):\s*)?(.*?)(?:\s+as\s.*)?\s*\)", text)
    match = re.fullmatch(
        r"(?:([\w.]+)\.)?(\w+)(?:\(((?:\w+:)*)\))?", wrapped[2] if wrapped else text
    )
    if not match or not (wrapped or match[1]):
        return None
    cls, base, labels = match.groups()
    if wrapped and wrapped[1]:
        name = SwiftName.of_property(base, wrapped[1])
    else:
        name = SwiftName(base, None if labels is None else tuple(labels.split(":")[:-1]))
    return Method("self" if cls in (None, "Self") else cls, None, name)


def _masked(text: str) -> str:
    """With each literal and bracketed group blanked out, at the same length."""
    text = re.sub(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", lambda m: "~" * len(m[0]), text)
    depth = 0
    kept = []
    for character in text:
        depth += character in "([{"
        kept.append("~" if depth else character)
        depth -= depth > 0 and character in ")]}"
    return "".join(kept)


def _send_with_arguments(text: str) -> Method | None:
    whole = re.fullmatch(r"(?s)(['\"]?)\s*([-+]?)\s*\[(.*)\]\s*;?\1", text)
    if not whole:
        return None
    sign, body = whole[2], whole[3].strip()
    masked = _masked(body)
    first = re.search(r"(?<=[\s~])[\w$]+\s*:", masked)
    if not first or masked.endswith(":") and not re.search(r"\s", masked[first.start() :]):
        return None
    subject, rest = body[: first.start()].strip(), masked[first.start() :]
    selector, conditionals = "", 0
    for token in re.finditer(r"\?|(?<![\w$])([\w$]*)\s*:", rest):
        if token[0] == "?" or conditionals:  # The colon of `a ? b : c` ends no keyword.
            conditionals += 1 if token[0] == "?" else -1
        else:
            selector += token[1] + ":"
    # In -[Foo a:b], b is an argument, or else a keyword that has lost its colon.
    readings = (rest + ":", selector) if re.fullmatch(r"[\w$:]+", rest) else ()
    return Method(class_in(subject), SIDES.get(sign), readings or selector)


def selector_in(text: str) -> str | SwiftName:
    """From foo:, @selector(foo:), foo(_:) or #selector(Foo.foo(_:))."""
    text = text.strip()
    if "(" not in text:
        return text
    if match := re.fullmatch(r"""@selector\((.*)\)|(?:NS)?Selector\w*\(@?"?(.*?)"?\)""", text):
        return "".join((match[1] or match[2] or "").split())
    method = _swift_source(text) or _swift_source(f"self.{text}")
    return method.selector if method and isinstance(method.selector, SwiftName) else text


def method_in(text: str) -> Method:
    text = text.strip()
    found: Method | None = None
    if len(text) > MAX_LENGTH:
        raise Error("that is too long; paste only the line that names the method")
    if is_output(text) or re.match(r"_*\d*[-+]\[.*\]_block_invoke", text):
        symbol = _symbol_in(text)
        if symbol:
            return Method(symbol["cls"], SIDES[symbol["sign"]], symbol["selector"])
        found = _swift_frame(text)
    found = found or _swift_source(text.strip("'\";")) or _send_with_arguments(text)
    if found:
        return found
    if is_output(text):
        raise Error("that line names no method; paste one that has -[Class selector] in it")
    match = re.fullmatch(_TYPED, text)
    if not match:
        raise Error(f"'{text}' is not a method; write -[Class selector] or +[Class selector]")
    side = SIDES.get(match["sign"] or match["late_sign"])
    return Method(match["subject"], side, selector_in(match["selector"]))


def class_in(text: str) -> str:
    """The class in Person(Eat), in a method's name or in a line of output. Else `text` itself."""
    if "(" in text and (match := re.fullmatch(rf"\s*([\w$.]+) ?{_CATEGORY}\s*", text)):
        return match[1]
    if text.lstrip("'\" ").startswith(("-[", "+[")) or is_output(text):
        return method_in(text).subject
    return text


def object_in(text: str) -> str:
    """The receiver's address in a line of output, or the end of a chain. Else `text` itself."""
    if not is_output(text):
        text = last_step(text) if len(text) <= MAX_LENGTH else text
        return class_in(text) if text.endswith(")") else text
    match = re.search(rf"(?:{_SENT} |\bself=(?:self@entry=)?)(0x[0-9a-fA-F]+)", text)
    if not match:
        raise Error("that line has no object's address; give the address, or a variable")
    return match[1]
