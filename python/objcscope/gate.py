"""What an audit's result means for a build."""

from __future__ import annotations

from typing import TYPE_CHECKING

from objcscope.identity import identity, static_keys

if TYPE_CHECKING:
    from objcscope.baseline import Baseline
    from objcscope.results import AuditResult, Diagnostic, Finding

_CONFIDENCE = ("certain", "likely", "possible")


def unread(result: AuditResult) -> list[Diagnostic]:
    """What the audit could not look at. A caution casts doubt on something that it did see."""
    return [each for each in result["warnings"] if each["kind"] != "caution"]


def _grouped(findings: list[Finding]) -> list[Finding]:
    """One mistake in the source shows on every object that it touches."""
    groups: dict[object, Finding] = {}
    for index, each in enumerate(findings):
        on_objects = each["edges"] or each["association"]
        key = (identity(each), static_keys(each)) if on_objects else index
        group = groups.get(key)
        if group is None:
            groups[key] = {**each, "addresses": list(each["addresses"])}
            continue
        if _weight(each) < _weight(group):  # The surest or the shortest stands for the others.
            addresses = each["addresses"] + group["addresses"]
            group = groups[key] = {**each, "addresses": addresses, "count": group["count"]}
        else:
            group["addresses"] += each["addresses"]
        group["count"] += each["count"]
    return list(groups.values())


def _weight(finding: Finding) -> tuple[int, int]:
    return _CONFIDENCE.index(finding["confidence"]), len(finding["edges"])


def _apply(known: Baseline, result: AuditResult, occurrences: list[Finding]) -> None:
    new = known.unseen(result["findings"])
    loosely = known.accepted_loosely(occurrences)
    left = [each for each in new if identity(each) not in loosely]
    if len(left) < len(new):
        message = (
            f"the baseline was saved by an earlier release, and accepts {len(new) - len(left):,} "
            "of the findings only because that compared less; to check them, audit without "
            "--baseline, and save it again"
        )
        result["warnings"].append({"kind": "caution", "message": message, "address": None})
    for each in left:
        each["newer_than_baseline"] = not known.could_hold(each)
    result["in_baseline"] = len(result["findings"]) - len(left)
    result["findings"] = left


def judge(result: AuditResult, known: Baseline | None) -> AuditResult:
    """Groups equal findings, takes out those in the baseline, and says if all was read."""
    from objcscope import _core

    occurrences = result["findings"]
    result["findings"] = _grouped(occurrences)
    result["kinds"] = list(_core.result_types["FindingKind"])
    result["harms"] = list(_core.result_types["Harm"])
    result["complete"] = not unread(result)
    if known:
        _apply(known, result, occurrences)
    return result


def exit_status(result: AuditResult, allow_incomplete: bool) -> int:
    if not result["complete"] and not allow_incomplete:
        return 2
    return int(any(not each["newer_than_baseline"] for each in result["findings"]))
