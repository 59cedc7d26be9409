"""The audit for machines: SARIF 2.1.0 for code scanning, and lines that Xcode lists as issues."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from objcscope import _core, gate
from objcscope.identity import identity
from objcscope.render import contracts, findings
from objcscope.render.page import demangled, printable

if TYPE_CHECKING:
    from objcscope.results import AuditResult, Finding

_LEVELS = {"high": "error", "medium": "warning", "low": "note"}
_RULES = {
    "shadowed": "A class has one selector twice, so one of the methods is never reached.",
    "hides-inherited": "A category hides a method that its class inherits.",
    "swizzled": "A method no longer holds the code that it was compiled with.",
    "duplicate-class": "Two images define a class of one name.",
    "initialize-replaced": "A category's +initialize displaces another.",
    "dangling-association": "An associated value that is not retained has been freed.",
    "association-cycle": "Objects hold each other through a retained association.",
    "retain-cycle": "Objects hold each other, so that none of them is freed.",
    **contracts.RULES,
}


def _message(finding: Finding) -> str:
    images = ", ".join(dict.fromkeys(filter(None, finding["images"])))
    notes = [
        images,
        finding["process"] and f"in {finding['process']}",
        finding["count"] > 1 and f"{finding['count']:,} times",
    ]
    place = "; ".join(each for each in notes if each)
    text = f"{findings.subject(finding)}: {findings.consequence(finding)}"
    return printable(demangled(f"{text} ({place})" if place else text))


def xcode(result: AuditResult, args: Namespace) -> str:
    lines = []
    unread = "warning" if args.allow_incomplete else "error"
    if not result["complete"]:
        lines.append(f"{unread}: objcscope: {findings.verdict(result, args)}")
    for each in result["warnings"]:
        level = "note" if each["kind"] == "caution" else unread
        lines.append(f"{level}: objcscope: {printable(each['message'])}")
    lines += [f"warning: {_message(each)} [{each['kind']}]" for each in result["findings"]]
    if result["complete"]:
        lines.append(f"note: objcscope: {findings.verdict(result, args)}")
    return "".join(f"{line}\n" for line in lines)


def _location(finding: Finding, args: Namespace) -> dict[str, Any]:
    import os
    from urllib.parse import quote

    name = demangled(findings.subject(finding))
    kind = "member" if finding["selector"] else "type"
    # Code scanning wants a file for each result, and a binary has no lines.
    inputs = [getattr(args, "core", None), *(getattr(args, "file", None) or []), *finding["images"]]
    path = next(filter(None, inputs), "process")
    uri = "file://" * os.path.isabs(path) + quote(os.fsencode(os.path.normpath(path)))
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}},
        "logicalLocations": [{"fullyQualifiedName": name, "kind": kind}],
    }


def sarif(result: AuditResult, args: Namespace) -> str:
    import hashlib

    def message(text: str) -> dict[str, str]:
        # SARIF reads [a](b) as a link and {0} as a placeholder.
        for special in "\\[]":
            text = text.replace(special, "\\" + special)
        return {"text": text.replace("{", "{{").replace("}", "}}")}

    results = [
        {
            "ruleId": each["kind"],
            "level": "note" if each["newer_than_baseline"] else _LEVELS[each["severity"]],
            "message": message(_message(each)),
            "locations": [_location(each, args)],
            "occurrenceCount": each["count"],
            "partialFingerprints": {
                "objcscopeIdentity/v1": hashlib.sha256(identity(each).encode()).hexdigest()
            },
        }
        for each in result["findings"]
    ]
    notifications = [
        {
            "level": "note" if each["kind"] == "caution" else "error",
            "message": message(printable(each["message"])),
        }
        for each in result["warnings"]
    ]
    rules = [{"id": kind, "shortDescription": {"text": _RULES[kind]}} for kind in result["kinds"]]
    run = {
        "tool": {"driver": {"name": "objcscope", "version": _core.version, "rules": rules}},
        "invocations": [
            {
                "executionSuccessful": gate.exit_status(result, args.allow_incomplete) != 2,
                "toolExecutionNotifications": notifications,
            }
        ],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
