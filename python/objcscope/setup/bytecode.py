"""A cache of compiled Python for the LLDB that answers on a core.

LLDB forbids its Python to save bytecode, and Debian ships none for the 17,000 lines of its `lldb`
module. So every start compiles those, and ours that run only there.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress

_PREFIX = "PYTHONPYCACHEPREFIX"


def _folder() -> str:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "objcscope")


def remove() -> str | None:
    """Deletes the bytecode, and nothing else that is there. Gives the folder if it had any."""
    removed = None
    for at, _, files in os.walk(_folder(), topdown=False):
        with suppress(OSError):
            for name in (each for each in files if each.endswith(".pyc")):
                os.remove(os.path.join(at, name))
                removed = _folder()
            os.rmdir(at)
    return removed


def environment() -> dict[str, str]:
    """What to add to LLDB's. Nothing if the user has chosen otherwise, or has no such folder."""
    if os.environ.get("PYTHONDONTWRITEBYTECODE") or os.environ.get(_PREFIX):
        return {}
    folder = _folder()
    if not os.path.isabs(folder):
        return {}
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        status = os.stat(folder)
    except OSError:
        return {}
    # It holds code that will run, so it must be this user's alone, under sudo too.
    is_private = status.st_uid == os.geteuid() and not status.st_mode & 0o022
    return {_PREFIX: folder} if is_private and os.access(folder, os.W_OK) else {}


def save() -> None:
    """In LLDB: compiles each loaded module whose bytecode is missing or stale."""
    if not sys.pycache_prefix or os.environ.get("PYTHONDONTWRITEBYTECODE"):
        return
    for module in list(sys.modules.values()):
        spec = getattr(module, "__spec__", None)
        if spec is None or not spec.cached or not spec.cached.startswith(sys.pycache_prefix):
            continue
        with suppress(OSError):
            if _is_stale(spec.origin, spec.cached):
                import py_compile

                by_time = py_compile.PycInvalidationMode.TIMESTAMP
                py_compile.compile(spec.origin, spec.cached, quiet=2, invalidation_mode=by_time)


def _is_stale(source: str, cached: str) -> bool:
    """The header has the source's time and size, which Python compares too before it trusts one."""
    status = os.stat(source)
    words = (int(status.st_mtime), status.st_size)
    expected = b"".join((each % 2**32).to_bytes(4, "little") for each in words)
    try:
        with open(cached, "rb") as file:
            return file.read(16)[8:] != expected
    except FileNotFoundError:
        return True
