"""What people type and paste, from the raw line to the answer."""

import json
import subprocess

import pytest

from files import forms
from files.forms import cautions, compiled
from objcscope.api import Scope
from objcscope.commands import arguments
from objcscope.commands.command import SOURCES
from objcscope.commands.run import run_line
from objcscope.commands.table import COMMANDS
from objcscope.errors import Error
from objcscope.operands import pasted
from support.session import OBJCSCOPE

pytestmark = pytest.mark.xdist_group("forms")

SENT = "-[Kit run]: unrecognized selector sent to instance 0x600000c04030"
UNCAUGHT = "*** Terminating app due to uncaught exception 'NSInvalidArgumentException', reason:"
LINES = [
    SENT,
    f"{SENT}'",
    f"{UNCAUGHT} '{SENT}'",
    f"2026-03-01 10:00:00.123456-0800 Bob's App[512:9034] {UNCAUGHT} '{SENT}'",
    f"Mar  1 10:00:00 iPhone App(CoreFoundation)[512] <Error>: -- -0800 --- {SENT}",
    f'Thread 1: "{SENT}"',
    f"-[Handler log:] caught {SENT}",
    "*** -[Kit run]: message sent to deallocated instance 0x600000c04030",
    '  * frame #0: 0x100003f10 App`-[Kit(App) run](self=0x600000c04030, _cmd="run") at a.m:3',
    '#1  0x00005555555551a9 in -[Kit run] (self=0x600000c04030, _cmd=0x1 "run") at a.m:3',
]
FRAMES = [
    "3   My App   \t0x0000000102a4c1d8 -[Kit run] + 44 (Kit.m:12)",
    "App`-[Kit run]:",
    "frame #2: 0x100003f10 App`__11-[Kit run]_block_invoke(.block_descriptor=0x1) at a.m:3",
    "__11-[Kit run]_block_invoke_2",
    "-[Kit(App) run] + 44",
    "-[Kit(A|B) run]",
]
SELECTORS = {
    "[Cart foo:YES]": "foo:",
    "-[Cart foo:x with:y]": "foo:with:",
    "-[Cart foo:with:]": "foo:with:",
    "-[Cart foo: with:]": "foo:with:",
    "-[Cart foo:with]": "foo:with:",
    '[Cart foo:@"a] b: it\'s" with:[x y:-1]];': "foo:with:",
    "[Cart foo:a ? b : c with:^(id x){ return x ?: 0; }]": "foo:with:",
    "[Cart foo:@selector(a:b:)]": "foo:",
    "Cart @selector(foo:with:)": "foo:with:",
}
SWIFT = {
    "Cart.pay()": "pay",
    "Cart.foo(_:)": "foo:",
    "Shop.Cart.foo(_:with:)": "foo:with:",
    "#selector(Cart.foo(_:with:))": "foo:with:",
    "#selector(Cart.pay)": "pay",
    "#selector(setter: Cart.total)": "setTotal:",
    "-[Cart add(item:)]": "addWithItem:",
    "Cart.move(to:)": "moveTo:",
    "frame #1: 0x100003f10 Shop`@objc Cart.foo(_:) at <compiler-generated>:0": "foo:",
    "frame #1: 0x100003f10 Shop`Cart.total.setter(newValue=3) at Cart.swift:9": "setTotal:",
    "2  Shop.debug.dylib  0x0000000102a4c1d8 Cart.foo(_:with:) + 12 (Cart.swift:9)": "foo:with:",
}
GUESSES = {
    "Cart.save()": "saveAndReturnError:",
    "Cart.tableView(_:cellForRowAt:)": "tableView:cellForRowAtIndexPath:",
    "frame #0: 0x100003f10 Shop`Cart.move(place=0x1, self=0x2) at Cart.swift:9": "moveTo:",
}


@pytest.fixture(scope="module")
def scope():
    return Scope.from_files([forms.colliding(), forms.kit(), compiled("selectors.m")])


def typed(scope, command, line):
    outcome = run_line("objc", COMMANDS[command], f"{line} --json", scope, False, lambda: False)
    assert not outcome.failed, (line, outcome.text)
    return json.loads(outcome.text)


def test_a_pasted_line_gives_its_method_and_its_class(scope):
    for line in LINES + FRAMES:
        result = typed(scope, "resolve", line)
        assert (result["side"], result["winner"]["owner"]) == ("instance", "Kit(App)"), line
        assert scope.resolve(line)["selector"] == "run"
        assert typed(scope, "class", line if line[0] != "_" else "Kit(App)")["name"] == "Kit"
        lists = typed(scope, "methods", f"-s 'ru*' {line if line[0] != '_' else 'Kit(App)'} -i")
        assert [each["owner"] for each in lists["lists"]] == ["Kit(App)", "Kit"], line
    sent_to_class = typed(scope, "resolve", "+[Kit run]: unrecognized selector sent to class 0x1")
    assert (sent_to_class["side"], sent_to_class["winner"]) == ("class", None)


def test_a_pasted_line_gives_its_receiver():
    for line in LINES:
        operand = arguments.parse("objc", COMMANDS["object"], arguments.split(line)).operand
        assert pasted.object_in(operand) == "0x600000c04030", line
    with pytest.raises(Error, match="no object's address"):
        pasted.object_in(FRAMES[0])
    for text in ("self", "(id)x", "[self name]", "items[2]", "<Kit: 0x1; a = (0 0)>", "*(id *)(p)"):
        assert pasted.object_in(text) == pasted.class_in(text) == text


def test_flags_around_a_pasted_line_still_count():
    words = arguments.split(f"--output 'a b.txt' {SENT}' --stats")
    args = arguments.parse("objc", COMMANDS["resolve"], words)
    assert (args.output, args.stats, args.operand) == ("a b.txt", True, f"{SENT}'")
    with pytest.raises(Error, match="did you mean --json"):
        arguments.parse("objc", COMMANDS["resolve"], arguments.split(f"{SENT} --jsno"))


def test_sends_and_swift_names_give_their_selectors(scope):
    sends = {line.replace("Cart", "Shop.Cart"): each for line, each in SELECTORS.items()}
    for line, selector in (sends | SWIFT | GUESSES).items():
        result = typed(scope, "resolve", line)
        assert (result["selector"], bool(result["winner"])) == (selector, True), line
        assert ("guess" in cautions(result)) == (line in GUESSES), line
    assert pasted.method_in("[self foo:YES]").subject == "self"
    assert pasted.method_in("#selector(foo(_:))").subject == "self"
    assert pasted.method_in("[[Foo alloc] initWithA:1 b:2]")[::2] == ("[Foo alloc]", "initWithA:b:")


def test_a_swift_name_that_settles_nothing_says_so(scope):
    with pytest.raises(Error, match="could be showItem: or showList:"):
        scope.resolve("Cart.show(_:)")
    result = scope.resolve("Cart.refund(amount:)")
    assert (result["selector"], result["winner"]) == ("refundWithAmount:", None)
    assert "may lack @objc" in cautions(result)
    with pytest.raises(Error, match="names no method"):
        scope.resolve("frame #5: 0x100003f10 App`main at main.m:3")


def test_a_selector_may_be_spelt_as_in_source(scope):
    for text, selectors in {
        "foo(_:)": ["foo:"],
        "@selector(foo:with:)": ["foo:with:"],
        "'#selector(Cart.add(item:))'": ["addWithItem:"],
        "show(_:)": ["showItem:", "showList:"],
    }.items():
        (only,) = typed(scope, "methods", f"--all -s {text}")["lists"]
        assert [each["selector"] for each in only["methods"]] == selectors


@pytest.mark.parametrize("side", ["Class", "+", "meta", "", True])
def test_a_bad_side_is_an_error(scope, side):
    with pytest.raises(Error, match="side is"):
        scope.methods("Kit", side=side)


@pytest.mark.parametrize(
    ("line", "files", "operand"),
    [
        ("audit --file App Kit absent", "App Kit absent", None),
        ("methods --file App Person", "App", "Person"),
        ("methods --file App Kit", "App", "Kit"),
        ("methods --file App Kit -i", "App", "Kit"),
        ("methods --file App Shop.Cart", "App", "Shop.Cart"),
        ("methods --file App Kit Person", "App Kit", "Person"),
        ("methods Person --file App Kit", "App Kit", "Person"),
        ("methods --file=App Kit --all", "App Kit", None),
        ("classes --file App ./Kit libA.a --file B.app", "App ./Kit libA.a B.app", None),
        ("resolve --file App Kit run", "App", "Kit run"),
        ("resolve --file App Kit -[Kit run]", "App Kit", "-[Kit run]"),
        ("resolve --file App +[Kit new]", "App", "+[Kit new]"),
    ],
)
def test_several_paths_after_one_flag(tmp_path, monkeypatch, line, files, operand):
    monkeypatch.chdir(forms.lay_out(tmp_path, {"App": b"", "Kit": b""}))
    name, *words = line.split()
    args = arguments.parse("objcscope", COMMANDS[name], arguments.rejoin(words), SOURCES)
    assert (args.file, args.operand) == (files.split(), operand)


def test_a_line_in_a_shells_quotes():
    command = [OBJCSCOPE, "resolve", "--file", forms.colliding(), forms.kit(), LINES[3], "--json"]
    assert json.loads(subprocess.check_output(command))["winner"]["owner"] == "Kit(App)"
