"""The one place that builds a command for the user to type.

A name from the target can hold anything, and whoever pastes it gives it to a debugger or a shell.
LLDB runs what stands between backticks, even inside quotes, so no suggestion holds a backtick or
is set off by them.
"""

from __future__ import annotations

import re
import unicodedata

from objcscope.render.page import KEPT_WHOLE, demangled

_PLACEHOLDER = "…"
_LONGEST = 500
_PLAIN = r"[\w.:,+/@%][\w.:,+/@%=-]*"
# A method needs no quotes in a debugger, and `objcscope` puts together one that a shell has split.
_BARE = re.compile(rf"{_PLAIN}|[-+]?\[{_PLAIN} {_PLAIN}\]|-[a-z]|--(?!output)[a-z][a-z-]*")
# What single quotes make harmless, and real names have: Swift's generics, `$`, a category.
_QUOTABLE = " _.:,+-/@%=$<>()[]*?&#~!"
_KEY = r'\[@?"([^"]*)"\]'  # The one place for double quotes: json[@"user"].
_FLAG_OR_SUBSTITUTION = re.compile(r"^-(?!\[)|\$\(")


def _is_quotable(character: str) -> bool:
    category = unicodedata.category(character)
    return character in _QUOTABLE or category[0] in "LMN" or category == "So"


def _inert(word: str) -> str:
    # A page would demangle it afterwards, and so put back what was never checked.
    word = demangled(word)
    if not 0 < len(word) <= _LONGEST or demangled(word) != word:
        return _PLACEHOLDER
    if _BARE.fullmatch(word):
        return word
    if all(map(_is_quotable, re.sub(_KEY, r"\1", word))) and not _FLAG_OR_SUBSTITUTION.search(word):
        return f"'{word}'"
    return _PLACEHOLDER


def is_inert(name: str) -> bool:
    """Whether a command can carry it. If not, an address may do in its place."""
    return _inert(name) != _PLACEHOLDER


def command_line(start: str, *words: str) -> str:
    """As in: objc methods 'Box<Int>'. It is for the end of a line, or for JSON.

    `start` is our own text, such as "objc" or "objc methods". Each of `words` is one argument, and
    one that is not safe to paste is left for the user to fill in.
    """
    return " ".join(map(_inert, [*start.split(), *words]))


def suggest(start: str, *words: str) -> str:
    """The same within a sentence, in quotes that mean nothing to a debugger or a shell."""
    opening, closing = KEPT_WHOLE
    return f"{opening}{command_line(start, *words)}{closing}"
