"""A saved `audit --json` report, used to tell new findings from accepted ones."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from objcscope.errors import Error
from objcscope.identity import Saved, identity, loose_identity, reference

if TYPE_CHECKING:
    from objcscope.results import Finding

SCHEMA = 1
_HOW = "save one with `audit --json --output FILE`"
#: The first release's reports do not list the kinds that it knew.
_FIRST_KINDS = frozenset(
    {
        "shadowed",
        "hides-inherited",
        "swizzled",
        "duplicate-class",
        "initialize-replaced",
        "dangling-association",
        "association-cycle",
    }
)


def _same_code(old: Saved, new: Saved) -> bool:
    """Whether a swizzled method has the same hook. A stripped build can say only in which image."""
    if old["kind"] != "swizzled":
        return True
    if old["holds"] and new["holds"] and old["holds"] != new["holds"]:
        return False
    before, now = (os.path.basename(each.get("code_image") or "") for each in (old, new))
    return not before or not now or before == now


class Baseline:
    def __init__(self, report: Saved) -> None:
        self._findings: list[Any] = report["findings"]
        self._first_release = "kinds" not in report
        self._kinds = frozenset(report.get("kinds", _FIRST_KINDS))
        self._harms = frozenset(report.get("harms", ()))
        self._saved: dict[str, list[Saved]] = defaultdict(list)
        for each in self._findings:
            self._saved[identity(each)].append({"holds": None, **each})

    @staticmethod
    def read(path: str | os.PathLike[str]) -> Baseline:
        try:
            report = json.loads(Path(path).expanduser().read_bytes())
        except OSError as error:
            raise Error(f"cannot read the baseline {path}: {error.strerror}; {_HOW}") from None
        except (ValueError, RecursionError) as error:
            raise Error(f"the baseline {path} is not JSON ({error}); {_HOW}") from None
        try:
            if report["schema"] > SCHEMA:
                raise Error(f"the baseline {path} is from a newer objcscope; upgrade, or {_HOW}")
            if not isinstance(report["findings"], list):
                raise TypeError
            return Baseline(report)
        except (KeyError, TypeError, AttributeError):
            raise Error(f"the baseline {path} is not an audit report; {_HOW}") from None

    def could_hold(self, finding: Finding) -> bool:
        """Whether the release that saved it would have reported this finding."""
        if finding["harm_only"] and finding["harm"] not in self._harms:
            return False
        return finding["kind"] in self._kinds

    def _accepts(self, old: Saved, new: Finding) -> bool:
        """A swizzle that was accepted as sound is new again once it does harm."""
        now_harms = new["harm"] in self._harms and new["harm"] != old.get("harm")
        return _same_code(old, new) and not now_harms

    def unseen(self, findings: list[Finding]) -> list[Finding]:
        """Those that the baseline does not hold. Each saved finding answers for one only."""
        saved = {key: list(each) for key, each in self._saved.items()}
        new = []
        for finding in findings:
            alike = saved.get(identity(finding), [])
            match = next((each for each in alike if self._accepts(each, finding)), None)
            if match is None:
                new.append(finding)
            else:
                alike.remove(match)
        return new

    def accepted_loosely(self, occurrences: list[Finding]) -> set[str]:
        """The identities of the findings that a baseline of the first release has always accepted.

        That release compared less, and saved one arbitrary cycle for all that share objects.
        """
        if not self._first_release:
            return set()
        saved = set(map(loose_identity, self._findings))
        # It also took a qualifier, such as const, for a difference of types.
        saved |= {loose_identity({**each, "types_differ": False}) for each in self._findings}
        entries = {reference(each["edges"][0]) for each in self._findings if each.get("edges")}
        knots = {
            each["knot"]
            for each in occurrences
            if each["knot"]
            and (loose_identity(each) in saved or entries & set(map(reference, each["edges"])))
        }
        return {
            identity(each)
            for each in occurrences
            if each["knot"] in knots or loose_identity(each) in saved
        }
