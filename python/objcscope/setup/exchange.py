"""How a batch LLDB gets its request and gives its answer.

Both are files in a folder that only this user can open, so no path is ever quoted for LLDB.
"""

from __future__ import annotations

import json
import os
import pickle
from typing import Any

#: The environment variable that names the file with the request.
REQUEST = "OBJCSCOPE_REQUEST"
REPLY = "reply"
_PROTOCOL = 4  # LLDB's Python may be newer than the shell's.


def request() -> Any:
    with open(os.environ[REQUEST], encoding="utf-8") as file:
        return json.load(file)


def reply(answer: dict[str, Any]) -> None:
    """It is there whole or not at all. As JSON, a large result would take longer than its query."""
    path = os.path.join(os.path.dirname(os.environ[REQUEST]), REPLY)
    with open(f"{path}.partial", "wb") as file:
        pickle.dump(answer, file, _PROTOCOL)
    os.rename(file.name, path)
