"""The snapshot as a file. docs/snapshots.md specifies it, and every later release must read it."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

from objcscope.errors import Error
from objcscope.snapshots import shape
from objcscope.snapshots.stable import stabilize, without_addresses

if TYPE_CHECKING:
    from objcscope.results import SnapshotResult

FORMAT = "objcscope-snapshot"
VERSION = 1
_MOST_BYTES = 1 << 30
_HOW = "save one with `snapshot --output FILE`"
#: What `--json` and the API have besides. It is about one run of the command, and is not stored.
_ENVELOPE = ("schema", "warnings", "prediction", "reads", "bytes_read")


def _stored(snapshot: Mapping[str, Any]) -> dict[str, Any]:
    return {key: each for key, each in snapshot.items() if key not in _ENVELOPE}


def _checksum(snapshot: Mapping[str, Any]) -> str:
    """Of the values and not of their layout, which an editor or a formatter may change."""
    covered = {key: each for key, each in _stored(snapshot).items() if key != "checksum"}
    text = json.dumps(covered, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def sealed(snapshot: SnapshotResult) -> SnapshotResult:
    """Makes the query's result into what is stored."""
    stabilize(snapshot)
    unread = (each["message"] for each in snapshot["warnings"] if each["kind"] != "caution")
    snapshot["format"], snapshot["version"] = FORMAT, VERSION
    snapshot["gaps"] = sorted(set(map(without_addresses, unread)))
    snapshot["complete"] = not snapshot["gaps"]
    if snapshot["source"] == "files" and snapshot["gaps"]:
        snapshot["all_listed"] = False  # A file that was not read is in no list of images.
    snapshot["checksum"] = _checksum(snapshot)
    return snapshot


def _record(record: Any) -> str:
    if not isinstance(record, dict) or not record.get("lists"):
        return json.dumps(record)
    head = json.dumps({key: each for key, each in record.items() if key != "lists"})[:-1]
    lists = ",\n".join(f"      {json.dumps(each)}" for each in record["lists"])
    return f'{head}, "lists": [\n{lists}\n    ]}}'


def _members(snapshot: Mapping[str, Any]) -> Iterator[str]:
    """With a line for each class and each list, so that version control shows what changed."""
    for key, value in _stored(snapshot).items():
        if isinstance(value, list) and value:
            yield f'  "{key}": [\n' + ",\n".join(f"    {_record(each)}" for each in value) + "\n  ]"
        else:
            yield f'  "{key}": {json.dumps(value)}'


def _replace(path: str, data: bytes) -> None:
    """Whatever happens, the file is the old one or the whole of the new."""
    temporary = os.path.join(os.path.dirname(path), f".objcscope-{uuid.uuid4().hex}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def write(snapshot: SnapshotResult, path: str | os.PathLike[str]) -> None:
    data = ("{\n" + ",\n".join(_members(snapshot)) + "\n}\n").encode("ascii")
    expanded = os.path.expanduser(path)
    try:
        if os.path.exists(expanded) and not os.path.isfile(expanded):  # Such as /dev/stdout.
            with open(expanded, "wb") as file:
                file.write(data)
        else:
            _replace(os.path.realpath(expanded), data)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None


def checked(document: Any, name: str) -> SnapshotResult:
    """Raises unless it is a whole snapshot that this release can read."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        is_audit = isinstance(document, dict) and "findings" in document
        what = "an audit's report, not a snapshot" if is_audit else "not a snapshot"
        raise Error(f"{name} is {what}; {_HOW}")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise Error(
            f"{name} is in version {version} of the snapshot format, and this objcscope reads up "
            f"to version {VERSION}; upgrade objcscope, or save the snapshot again with this one",
            "unsupported",
        )
    problem = shape.problem_in(document)
    try:
        if not problem and document["checksum"] != _checksum(document):
            problem = "its checksum is wrong, so it was edited or merged"
    except (ValueError, RecursionError):
        problem = "it holds something that objcscope never writes"
    if problem:
        raise _damaged(name, problem)
    return cast("SnapshotResult", document)


def _damaged(name: str, problem: str) -> Error:
    return Error(f"{name} is damaged: {problem}; restore it, or save it again", "corrupt")


def _contents(path: str | os.PathLike[str]) -> bytes:
    hint = "; to compare a build, save a snapshot of it with `snapshot --file PATH --output FILE`"
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(4096)
            if not data.strip():
                raise _damaged(str(path), "it is empty")
            if data.startswith(b"version https://git-lfs"):
                raise Error(f"{path} is a Git LFS pointer; fetch the file with `git lfs pull`")
            if b"{" not in data or data.startswith((b"\xcf\xfa", b"\xca\xfe", b"PK", b"!<arch>")):
                raise Error(f"{path} is not a snapshot{hint}")
            while len(data) <= _MOST_BYTES and (more := file.read(len(data))):
                data += more
    except IsADirectoryError:
        raise Error(f"{path} is a folder, not a snapshot{hint}") from None
    except OSError as error:
        raise Error(f"cannot read the snapshot {path}: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise Error(f"{path} is over 1 GiB, and so is not a snapshot")
    return data


def read(path: str | os.PathLike[str]) -> SnapshotResult:
    data = _contents(path)
    try:
        return checked(json.loads(data), str(path))
    except json.JSONDecodeError as error:
        if FORMAT not in error.doc:
            raise Error(f"{path} is not a snapshot; {_HOW}") from None
        problem = f"it is not JSON at line {error.lineno}, column {error.colno}"
        if "\n<<<<<<< " in error.doc:
            problem = "it has the marks of a merge conflict"
        elif error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            problem = "it is cut short"
        raise _damaged(str(path), problem) from None
    except (ValueError, RecursionError):
        raise Error(f"{path} is not a snapshot, or is not text any more; {_HOW}") from None
