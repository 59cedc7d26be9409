"""Checks that the compiled module suits the debugger's Python, which need not be pip's."""

from __future__ import annotations

import importlib
import os
import sys

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def mismatch() -> str | None:
    """What is wrong and the command that mends it, or None if the module loads."""
    try:
        importlib.import_module("objcscope._core")
    except ImportError as error:
        built = [
            name
            for name in sorted(os.listdir(PACKAGE))
            if name.startswith("_core.") and name.endswith(".so")
        ]
        version = f"{sys.version_info[0]}.{sys.version_info[1]}"
        apple = "Xcode" in sys.prefix or "CommandLineTools" in sys.prefix
        python = (
            "xcrun python3" if apple else os.path.join(sys.base_prefix, "bin", f"python{version}")
        )
        return (
            f"objcscope: this debugger runs Python {version}, which cannot load "
            f"{', '.join(built) or 'the compiled module'} ({error}). In objcscope's source folder, run:\n"
            f"  {python} -m pip install --user . && {python} -m objcscope install"
        )
    return None
