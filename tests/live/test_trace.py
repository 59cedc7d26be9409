"""`objc trace` agrees with what the program says it did, and leaves nothing behind."""

import json
import time

import pytest

from support.debuggers import debug, debugger
from support.matrix import column
from support.points import count_points
from support.programs import Variant, build, image

KIT = image("trace", "Kit", name="libKit.so")
APP = image(
    "trace",
    links=[
        image("trace", "Stats", "-O2", "-fno-omit-frame-pointer", name="libStats.so", links=[KIT]),
        image("trace", "Watch", name="libWatch.so", links=[KIT]),
        KIT,
    ],
    opens=[image("trace", "Plugin", name="libPlugin.so", links=[KIT])],
)
EVERY_KIND = "load initialize swizzle category assoc"


def of_kind(result, kind):
    return [each for each in result["events"] if each["kind"] == kind]


def code(change):
    return tuple(change[each] and change[each]["symbol"] for each in ("old", "new"))


def check_launch(result, output):
    loads, initializes = of_kind(result, "load"), of_kind(result, "initialize")
    assert column(loads, "description") == output.values("load")
    assert [f"{each['class']} +[{each['owner']} initialize]" for each in initializes] == (
        output.values("initialize")
    )
    assert [(each["trigger"], each["caller"]["symbol"]) for each in initializes] == [
        ("+[Screen class]", "+[Watch load]"),
        ("+[Cart open]", "main"),
        ("+[Home new]", "+[Cart initialize]"),
    ]
    watch = next(each for each in loads if each["owner"] == "Watch")
    assert column(initializes, "parent") == [watch["number"], None, initializes[1]["number"]]
    assert watch["own_seconds"] == pytest.approx(
        watch["seconds"] - initializes[0]["seconds"], abs=1e-5
    )


def check_changes(result, output):
    swizzles = of_kind(result, "swizzle")
    assert [(each["action"], each["image"], each["caller"]["symbol"]) for each in swizzles] == [
        ("exchange", "libStats.so", "+[Screen(Stats) load]"),
        ("replace", "libWatch.so", "+[Watch load]"),
        *[("exchange", "main", "exchange")] * 2,
        *((action, "main", "main") for action in ("add", "replace", "replace", "set-class")),
    ]
    assert [
        (each["class"], each["selector"], *code(each["changes"][0])) for each in swizzles[:-1]
    ] == [
        ("Screen", "appear", "-[Screen appear]", "-[Screen(Stats) stats_appear]"),
        ("Screen", "appear", "-[Screen(Stats) stats_appear]", "watch_appear"),
        ("Home", "pay", "-[Home pay]", "-[Home logged_pay]"),
        ("Home", "pay", "-[Home logged_pay]", "-[Home pay]"),
        ("Home", "refund", None, "first"),
        ("Home", "refund", "first", "second"),
        ("Home", "refund", "second", "first"),
    ]
    assert swizzles[3]["description"].endswith(f"undoes event {swizzles[2]['number']}")
    assert column(swizzles[2]["backtrace"], "symbol")[:2] == ["exchange", "main"]
    assert (swizzles[-1]["before"], swizzles[-1]["after"]) == (["Home"], ["Screen"])

    attached = [each for each in of_kind(result, "category") if each["side"] == "instance"]
    assert [(each["before"], each["after"]) for each in attached] == [
        (["Screen"], ["Screen(Stats)", "Screen"]),
        (["Screen(Stats)", "Screen"], ["Screen(Plugin)", "Screen(Stats)", "Screen"]),
    ]
    (home,) = output.values("home")
    assert [
        (each["action"], each["object"], each["key_name"], each["policy"], each["caller"]["symbol"])
        for each in of_kind(result, "assoc")
    ] == [
        ("set", home, "&kBadge", "RETAIN", "main"),
        ("remove", home, "&kBadge", None, "main"),
        ("remove-all", home, None, None, "main"),
    ]


@pytest.mark.stops_early
def test_every_kind_from_launch_to_exit(setup):
    with setup.debug(APP) as session:
        assert session.objc(f"trace start {EVERY_KIND}")["state"] == "waiting"
        output = session.finish()
        assert "finished" in output.lines
        result = session.objc("trace show")
        assert (result["state"], result["warnings"]) == ("exited", [])
        assert count_points(session) == 0
        check_launch(result, output)
        check_changes(result, output)
        assert not any(column(result["events"], "paused"))

        text = session.text("trace show --backtrace")
        assert max(map(len, text.splitlines())) <= 100
        assert "set off by +[Cart open] in main (main, main.m:" in text
        narrowed = session.objc("trace show swizzle --class Scr* -m watch")
        assert column(narrowed["events"], "image") == ["libWatch.so"]

        timeline = json.loads(session.text("trace show --perfetto"))["traceEvents"]
        slices = [each for each in timeline if each["ph"] != "M"]
        assert column(slices, "name") == column(result["events"], "description")
        for event, piece in zip(result["events"], slices):
            assert piece["ph"] == ("i" if event["seconds"] is None else "X")
            outer = slices[(event["parent"] or event["number"]) - 1]
            assert outer["ts"] <= piece["ts"]
            assert piece["ts"] + piece.get("dur", 0) <= outer["ts"] + outer.get("dur", 0)


@pytest.mark.parametrize("host", ["lldb", "gdb"])
def test_the_users_own_stops_and_steps(host):
    with debug(build(APP), host, "5") as session:
        session.objc("trace start load")
        session.run_to("loading")
        assert of_kind(session.objc("trace"), "load")[-1]["seconds"] is None
        session.command("finish")  # To where our breakpoint waits for the same return.
        assert session.function.startswith("call_class_loads")
        session.run_to("launched")
        paused = {each["owner"]: each["paused"] for each in session.objc("trace")["events"]}
        assert paused.pop("Cart") and not any(paused.values())

        session.objc("trace start swizzle --class Home")
        assert "already" in session.error("trace start swizzle")
        session.flushed_output()
        while len(of_kind(session.objc("trace"), "swizzle")) < 2:
            session.command("next")
            assert session.function == "main"
        assert session.objc("trace stop")["state"] == "stopped"
        assert count_points(session) == 1

        session.objc("trace start assoc --limit 3")
        session.run_to("end")
        result = session.objc("trace show")
        assert column(result["events"], "number") == [5, 6, 7] and result["dropped"] == 4
        assert "overflowed" in result["warnings"][0]["message"]


def test_in_asynchronous_mode():
    """As Xcode drives LLDB: the callbacks run on the thread that takes the process's events."""
    with debug(build(APP), "lldb") as session:
        session.command("script lldb.debugger.SetAsync(True)")
        session.objc(f"trace start {EVERY_KIND}")
        session.resume()
        deadline = time.monotonic() + 120
        while (result := session.objc("trace show"))["state"] != "exited":
            assert result["state"] != "failed" and time.monotonic() < deadline
            time.sleep(0.3)
        check_launch(result, session.output)
        check_changes(result, session.output)


def test_a_stripped_libobjc_says_what_cannot_be_traced():
    with debug(build(APP, Variant(local_symbols=False)), "gdb") as session:
        session.objc(f"trace start {EVERY_KIND}")
        session.run_to("end")
        result = session.objc("trace stop")
        check_launch(result, session.output)
        assert result["untraceable"] == ["category"] and len(of_kind(result, "swizzle")) == 8
        text = session.text("trace show category")
        assert "category cannot be traced" in text and "The log has no" not in text
        assert "attachCategories" in session.error("trace start category")
        assert count_points(session) == 1


def test_filters_and_the_system():
    with debug(build(APP), "gdb") as session:
        session.objc("trace start load swizzle -m libWatch")
        session.objc("trace start initialize --system")
        session.objc("trace start assoc -m libAbsent")
        session.finish()
        result = session.objc("trace show")
        assert column(of_kind(result, "load"), "owner") == ["Watch", "watch_start"]
        assert column(of_kind(result, "swizzle"), "image") == ["libWatch.so"]
        assert {"NSObject", "Screen", "Home"} <= set(column(of_kind(result, "initialize"), "class"))
        assert column(result["warnings"], "message") == [
            "no image that was loaded matches 'libAbsent'"
        ]


def test_bad_input():
    with debugger("gdb") as session:
        assert "there is no program" in session.error("trace start load")
        session.load(build(APP))
        for line, words in {
            "load": "give start, show or stop",
            "start": "say what to trace",
            "start laod": "there is no kind 'laod'",
            "start load --limit 0": "from 1 to",
            "start load --limit many": "not 'many'",
            "show": "nothing has been traced",
            "show --system": "go with `objc trace start`",
            "stop load": "takes no kind",
        }.items():
            assert words in session.error(f"trace {line}")
        assert count_points(session) == 0
