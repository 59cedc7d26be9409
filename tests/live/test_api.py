"""The Python API gives what the commands give."""

import json

import pytest

from objcscope.api import Scope
from objcscope.commands.table import COMMANDS
from objcscope.errors import Error
from support import catalogue
from support.debuggers import HOSTS, debug
from support.programs import build

CALLS = {
    "classes 'F*' -m main": "classes('F*', image='main')",
    "class Foo": "class_('Foo')",
    "methods Foo -c --inherited": "methods('Foo', side='class', inherited=True)",
    "categories Foo": "categories('Foo')",
    "resolve -[Foo who]": "resolve('-[Foo who]')",
    "cache Foo": "cache('Foo')",
    "load": "load()",
    "initialize Foo": "initialize('Foo')",
    "assoc --raw": "assoc(raw=True)",
    "object foo": "object(int(scope.object('foo')['address'], 16))",
    "frame 1": "frame(1)",
    "explain [foo who]": "explain('[foo who]')",
    "audit": "audit()",
    "doctor": "doctor()",
}


@pytest.mark.parametrize("host", HOSTS)
def test_each_method_matches_its_command(host):
    assert {line.split()[0] for line in CALLS} == set(COMMANDS)
    python, made = (
        ("python", "from_gdb()") if host == "gdb" else ("script", "from_lldb(lldb.debugger)")
    )
    with debug(build(catalogue.categories()), host) as session:
        session.run_to("used")
        saved = session.folder / "result.json"
        session.command(f"{python} import json, pathlib, objcscope.api as api")
        session.command(f"{python} scope = api.Scope.{made}")
        for line, call in CALLS.items():
            session.command(
                f"{python} pathlib.Path('{saved}').write_text(json.dumps(scope.{call}))"
            )
            result = json.loads(saved.read_text())
            del result["reads"], result["bytes_read"]
            assert result == session.objc(line)


def test_a_failure_is_an_error_with_a_kind(tmp_path):
    with pytest.raises(Error, match="absent") as raised:
        Scope.from_files(tmp_path / "absent").classes()
    assert raised.value.kind == "bad-input"
