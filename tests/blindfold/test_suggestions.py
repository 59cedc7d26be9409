"""A suggested command works when it is pasted, and runs nothing that a name has put in it."""

import ast
import re
import shlex
import subprocess

import pytest

from objcscope.commands import arguments
from objcscope.render.page import Page
from objcscope.render.suggest import command_line, is_inert, suggest
from support.debuggers import debug
from support.programs import REPO, build, image

REAL_NAMES = (
    *("Person", "tableView:cellForRowAt:", "$set:", "_swift$thunk", "Größe", "猫", "🐈"),
    *("App.Box<Swift.Int, App.Row?>", "Foo(Bar)", "-[Foo bar:]", "+[Foo(Bar) baz]", "App.Cart #1"),
    '0x1000->_json[@"a b"][2]',
)
HOSTILE_NAMES = (
    *("A`mark()`", "$(touch ran)", "A;touch ran", "A|touch ran", "A'; touch ran; '", 'A"B', "A\\"),
    *("A\nscript 1", "A\x1b[2J", "A\u202eB", "--output=ran", "--output", "\u2014output=ran"),
    *("A\u201d `mark()` \u201c", "_TtC1A8`mark()`", "", "A" * 10_000),
    *('a[@"`mark()`"]', 'a[@"\'"]', 'a[@"$(touch ran)"]'),
)


@pytest.mark.parametrize("name", REAL_NAMES)
def test_a_real_name_reaches_the_command_as_it_is(name, tmp_path):
    line = command_line("objc methods", name)
    assert is_inert(name) and arguments.split(line) == ["objc", "methods", name]
    script = f'objc() {{ printf "%s\\n" "$@"; }}; {line}'
    words = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True).splitlines()
    assert arguments.rejoin(words) == ["methods", name]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", HOSTILE_NAMES, ids=range(len(HOSTILE_NAMES)))
def test_any_other_is_left_for_the_user(name):
    assert not is_inert(name)
    assert shlex.split(command_line("objc methods", name, "-i")) == ["objc", "methods", "…", "-i"]


def test_a_suggestion_has_no_backtick_and_stays_on_one_line():
    page, line = Page(), "objc methods 'Box<Int, Int>' -s run"
    page.prose("word " * 18 + f"{suggest('objc methods', 'Box<Int, Int>', '-s', 'run')} shows it.")
    text = "".join(page.pieces(False))
    assert line in text.splitlines()[1] and "`" not in text


def test_what_diff_suggests_can_be_pasted_into_lldb():
    with debug(build(image("blindfold", "names")), "lldb") as session:
        session.run_to("start")
        pasted = {}
        for label in ("Box<Int, Größe?>", "A`mark()`"):
            session.text("snapshot --output before.json")
            session.run_to(label)
            text = session.text("diff before.json")
            pasted[label] = session.attempt(re.search(r"objc holders .*", text)[0])
        assert pasted["Box<Int, Größe?>"][1].startswith("1 instance of Box<Int, Größe?>")
        assert not pasted["A`mark()`"][0]
        assert session.finish().values("marks") == ["0"]


def _commands_with_a_gap(path):
    """String literals that begin one of our commands and leave it open for more text."""
    opening = re.compile(r"(?:^|`|: )objc [a-z]+ (?:[^`]*[ \[])?$")
    if path.suffix == ".py":
        for node in ast.walk(ast.parse(path.read_text())):
            parts = node.values if isinstance(node, ast.JoinedStr) else []
            yield from (
                part.value
                for part in parts[:-1]
                if isinstance(part, ast.Constant) and opening.search(part.value)
            )
    else:
        for match in re.finditer(r'"((?:[^"\\\n]|\\.)*)"\s*\+(?!\s*hex\()', path.read_text()):
            if opening.search(match[1]):
                yield match[1]


def test_no_other_code_puts_a_name_into_a_command():
    sources = [*REPO.glob("core/**/*.cpp"), *REPO.glob("python/objcscope/**/*.py")]
    found = {
        f"{path.relative_to(REPO)}: {text}"
        for path in sources
        if "selftest" not in path.parts  # It types commands itself, about its own programs.
        for text in _commands_with_a_gap(path)
    }
    assert len(sources) > 300 and not found, "use render.suggest, or in C++ an address"
