"""A saved `audit --json` report, used to tell new findings from accepted ones."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from objcscope.errors import Error

SCHEMA = 1
_HOW = "save one with `objcscope audit --json --output FILE`"


def _identity(finding: Mapping[str, Any]) -> str:
    """What a finding is about, without what a rebuild changes: addresses, images and link order."""
    key = (finding.get("association") or {}).get("key_info") or {}
    parts = [
        finding["kind"],
        # A cycle may be entered at any of its objects.
        None if finding["kind"] == "association-cycle" else finding["class"],
        finding.get("side"),
        finding.get("selector"),
        # Whose code a swizzled entry holds is known only in some builds.
        sorted(finding["owners"][:1] if finding["kind"] == "swizzled" else finding["owners"]),
        bool(finding.get("types_differ")),
        key.get("text"),
    ]
    return re.sub(r"<unnamed 0x[0-9a-f]+>", "<unnamed>", json.dumps(parts))


class Baseline:
    def __init__(self, identities: frozenset[str]) -> None:
        self._identities = identities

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
            return Baseline(frozenset(map(_identity, report["findings"])))
        except (KeyError, TypeError, AttributeError):
            raise Error(f"the baseline {path} is not an audit report; {_HOW}") from None

    def accepts(self, finding: Mapping[str, Any]) -> bool:
        return _identity(finding) in self._identities
