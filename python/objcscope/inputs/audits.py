"""Audits each process that the files describe, and makes one report of them."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from objcscope import _core
from objcscope.errors import Error
from objcscope.inputs.processes import Files, MakeRequest
from objcscope.inputs.products import listing

if TYPE_CHECKING:
    from objcscope.results import AuditResult

_SEVERITIES = list(_core.result_types["Severity"])  # The worst first.
_IDENTITY = ("kind", "class", "side", "selector", "owners", "types")


def _image_names(finding: dict[str, Any]) -> list[str]:
    return [(each or "").rpartition("/")[2] for each in finding["images"]]


def _identity(finding: dict[str, Any]) -> str:
    """Without addresses, since each process puts the same image at another address."""
    return json.dumps([[finding[key] for key in _IDENTITY], _image_names(finding)])


class _Merger:
    def __init__(self, files: Files, audit: Callable[[_core.Target], Any]) -> None:
        self._files, self._audit = files, audit
        self.report: dict[str, Any] = {}
        self.warnings: list[dict[str, Any]] = []
        self._findings: set[str] = set()
        self._counted: set[str] = set()

    def add(self, name: str | None, target: _core.FileTarget) -> None:
        result = self._audit(target)
        images = target.images()
        unlinked = {each["path"].rpartition("/")[2] for each in images if each["unlinked"]}
        for finding in result["findings"]:
            finding["process"] = name
            if unlinked.intersection(_image_names(finding)):
                finding["confidence"] = "likely"  # The linker may not take that member.
        self.warnings += result["warnings"]
        paths = {each["path"] for each in images if not each["unlinked"]}
        if self.report:
            self._merge(result)
            self._count(name, paths - self._counted, target.cpu())
        else:
            self.report = result
        self._counted |= paths
        if len(self._files.processes) > 1:
            self._findings.update(map(_identity, result["findings"]))

    def _merge(self, result: dict[str, Any]) -> None:
        report = self.report
        report["findings"] += [f for f in result["findings"] if _identity(f) not in self._findings]
        report["findings"].sort(key=lambda finding: _SEVERITIES.index(finding["severity"]))
        unseen = sorted({*report["unseen_classes"], *result["unseen_classes"]})
        report["classes_checked"] += len(unseen) - len(report["unseen_classes"])
        report["unseen_classes"] = unseen
        for key in ("reads", "bytes_read"):
            report[key] += result[key]

    def _count(self, name: str | None, paths: set[str], cpu: str) -> None:
        """A framework that several processes load counts once, so the rest is counted alone."""
        try:
            part = self._audit(self._files.open_part(name, paths, cpu))
        except Error:
            return  # There is no such image, or none that -m selects.
        self.report["classes_checked"] += part["classes_checked"] - len(part["unseen_classes"])
        for key in ("methods_checked", "methods_without_evidence", "methods_out_of_sight"):
            self.report[key] += part[key]

    def warn(self, kind: str, message: str) -> None:
        self.warnings.append({"kind": kind, "message": message, "address": None})


def audit(
    files: Files, only: str | None, request: MakeRequest, image: str | None, system: bool
) -> AuditResult:
    """`only` names one process. Without it, all are audited."""
    query = _core.queries["audit"]
    merger = _Merger(files, lambda target: query(request(target), image, system, False))
    names = [files.name_of(only)] if only else list(files.processes)
    refusals: list[Error] = []
    also: list[str] = []
    for name in names:
        try:
            target = files.open(name, request)
        except Error as error:
            if len(names) == 1 or (name is None and error.kind == "bad-input"):
                raise
            refusals.append(error)
            kind = "read-failed" if error.kind == "bad-input" else error.kind
            merger.warn(kind, f"{name or 'the app'} was not audited: {error}")
            continue
        try:
            merger.add(name, target)
            also += [name] if name and not only else []
        except Error as error:
            if not image or error.kind != "bad-input":
                raise
            refusals.append(error)  # This process has no such image, but another may.
    if not merger.report:
        raise refusals[0]
    if also:
        merger.warn("caution", f"also audited, each as a process of its own: {listing(also)}")
    merger.report["warnings"] = list({each["message"]: each for each in merger.warnings}.values())
    return cast("AuditResult", merger.report)
