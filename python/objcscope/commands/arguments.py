"""From a raw command line to parsed arguments."""

from __future__ import annotations

import argparse
import difflib
from typing import NoReturn

from objcscope.commands.command import COMMON, Command, Option
from objcscope.errors import Error

# What a notes app or a web page makes of the quotes, dashes and spaces in a pasted command.
_TYPOGRAPHY = str.maketrans(
    {
        "\u201c": '"',
        "\u201d": '"',
        "\u2018": "'",
        "\u2019": "'",
        "\u2014": "--",
        "\u2013": "-",
        "\xa0": " ",
    }
)


def split(line: str) -> list[str]:
    """Splits as a shell would, except that what stands in brackets stays whole and as typed."""
    words: list[str] = []
    word: str | None = None
    quote = ""
    depth = 0
    characters = iter(line.translate(_TYPOGRAPHY))
    for character in characters:
        kept = character
        if character == "\\":
            kept = (character if depth else "") + next(characters, "")
        elif character == quote or (not quote and character in "\"'"):
            quote = "" if quote else character
            kept = character if depth or (word or "").startswith("@") else ""
        elif not quote and character in "[(":
            depth += 1
        elif not quote and character in "])":
            depth = max(depth - 1, 0)
        elif not quote and not depth and character.isspace():
            words += [] if word is None else [word]
            word = None
            continue
        word = (word or "") + kept
    if quote and not depth:
        raise Error(f"a {quote} is not closed")
    return words if word is None else [*words, word]


def rejoin(words: list[str]) -> list[str]:
    """Puts back together an unquoted -[Class selector] that a shell has split."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1].startswith(("-[", "+[")) and "]" not in joined[-1]:
            joined[-1] += " " + word
        else:
            joined.append(word)
    return joined


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}; see `{self.prog} --help`")


def parse(
    prefix: str, command: Command, words: list[str], more: tuple[Option, ...] = ()
) -> argparse.Namespace:
    """`operand` holds all the words that are not flags, or None."""
    parser = _Parser(prog=f"{prefix} {command.name}", add_help=False, allow_abbrev=False)
    options = (*command.options, *COMMON, *more)
    for option in options:
        action = "append" if option.repeats else "store" if option.value else "store_true"
        parser.add_argument(*option.flags, action=action)
    args, rest = parser.parse_known_args(words)
    rest = [word for word in rest if word != "--"]
    for word in rest:
        if word.startswith("-") and not word.startswith(("-[", "->")):
            close = difflib.get_close_matches(
                word, [flag for each in options for flag in each.flags], 1, 0.7
            )
            parser.error(
                f"there is no flag {word}" + (f" (did you mean {close[0]}?)" if close else "")
            )
    args.operand = " ".join(rest) or None
    if args.operand and not command.operand:
        parser.error(f"{command.name} takes only flags, not '{args.operand}'")
    if not args.operand and command.operand and not command.operand.startswith("["):
        raise Error(f"{command.operand} is missing, as in `{parser.prog} {command.examples[0]}`")
    if args.json and getattr(args, "dot", False):
        parser.error("give either --json or --dot")
    return args


def roots(args: argparse.Namespace) -> dict[str, int]:
    found = {}
    for each in args.root or []:
        name, _, address = each.partition("=")
        try:
            found[name] = int(address, 0)
            if not 0 <= found[name] < 2**64:
                raise ValueError
        except ValueError:
            raise Error(
                f"--root takes NAME=ADDRESS, not '{each}'; `objc doctor` lists the names"
            ) from None
    return found
