"""Finds the object in what the heap's commands print: a root, a step, or a whole chain."""

from __future__ import annotations

import re

from objcscope.errors import Error

_LEAD = r"^(?:(?:of which )?[\d,]+ (?:B|KiB|MiB):?\s+)?(?:back to )?"
_VARIABLE = r"(?P<name>[\w$.]+)(?P<offset>\+\d+)?"
_FUNCTION = r"(?:a block in )?(?P<function>[-+]\[.*\]|\w+)"


def last_step(text: str) -> str:
    """An expression for it. Else `text` itself."""
    if " " not in text.strip() and "→" not in text:
        return text
    # An arrow in a dictionary's key is followed by the quote that closes the key.
    step = re.split(r'→(?=(?:[^"]*"[^"]*")*[^"]*$)', text)[-1].strip()
    step = re.sub(_LEAD, "", step).removesuffix(" (conservative)")
    found = re.fullmatch(rf"the static {_VARIABLE} of {_FUNCTION}(?:,? in .+)?", step)
    if found := found or re.fullmatch(rf"{_VARIABLE}(?:, a global in .+| in \S+)", step):
        # A local may have a global's name. Swift's have their module's before it.
        name = found["name"]
        name = name if "." in name else f"{found.groupdict().get('function', '')}::{name}"
        return f"*(&{name}{found['offset']})" if found["offset"] else name
    if found := re.fullmatch(r"a global at (0x\w+) in .+", step):
        return f"*{found[1]}"
    if found := re.fullmatch(r"the association (.+) of the class (\S+)", step):
        return f"{found[2]}[{found[1]}]"
    if found := re.fullmatch(r"(\w+), a variable of .+ \(thread (\d+), frame (\d+)\)", step):
        raise Error(f"select frame {found[3]} of thread {found[2]}, and then give {found[1]}")
    if re.fullmatch(r"(?:block|a closure)\b.* captures .+|\S+, (?:as a|by its|where) .+", step):
        raise Error("that step has no address; cut short the path that `objc holders` prints")
    # "Cart 0x600000c04030", and "24 Bitmap".
    found = re.fullmatch(r"[\w(].*[^-+*&,\s]\s+(0x[0-9a-f]+)|[\d,]+ ([^\W\d]\S*)", step)
    return found[1] or found[2] if found else step
