"""Swizzles, added methods, forwarding and classes made at run time."""

from dataclasses import replace

import pytest

from support import catalogue
from support.matrix import by, column, live
from support.programs import Variant, image


def with_pointer_lists(setup):
    flags = ("-Wl,-no_objc_relative_method_lists",) if setup.variant.format == "macho" else ()
    return replace(catalogue.CHANGING_BIG_METHODS, flags=flags)


def follow_the_changes(session):
    """At each checkpoint, predicts the sends that the program is about to report."""
    predicted, seen, states = {}, 0, {}

    def check_what_ran():
        nonlocal seen
        runs = session.output.values("runs")
        for line in runs[seen:]:
            cls, selector, ran = line.split(" ", 2)
            assert predicted[cls, selector] == ran
        seen = len(runs)

    for label in session.checkpoints():
        check_what_ran()
        for cls in ("Base", "Sub"):
            for selector in ("one", "two", "three", "four", "mine"):
                winner = session.objc(f"resolve -[{cls} {selector}]")["winner"]
                predicted[cls, selector] = winner and winner["symbol"]
            cached = session.objc(f"cache {cls} -i")["entries"]
            assert all(column(cached, "agrees"))
            states[label, cls] = session.objc(f"methods {cls} -i")["lists"], cached
    check_what_ran()
    assert seen == 9

    def replaced(label, cls):
        own = states[label, cls][0][-1]["methods"]
        return {each["selector"] for each in own if each["replaced"]}

    assert replaced("start", "Base") == set()
    assert replaced("exchanged", "Base") == {"one", "two"}
    assert replaced("replaced", "Base") == {"one", "two", "three"}
    assert replaced("replaced inherited", "Sub") == set()
    assert replaced("exchanged inherited", "Sub") == {"mine"}
    assert column(states["refused", "Base"][0], "owner") == ["Base"]
    assert column(states["added", "Base"][0], "owner") == ["runtime", "Base"]
    assert column(states["replaced inherited", "Sub"][0], "owner") == ["runtime", "Sub"]
    assert states["added", "Base"][1] == states["added", "Sub"][1] == []
    return states


@pytest.mark.every_release
def test_changes_to_pointer_lists(setup):
    with setup.debug(with_pointer_lists(setup)) as session:
        states = follow_the_changes(session)
    # Old releases flush every cache at an exchange; new ones only those that hold either method.
    if setup.variant.release != "779.1":
        assert bool(states["exchanged", "Sub"][1]) == setup.variant.since("818.2")


@pytest.mark.every_release
@pytest.mark.since("818.2")
def test_changes_to_relative_lists(setup):
    # Only a Mach-O linker makes them by itself.
    by_linker = setup.variant.format == "macho"
    spec = catalogue.CHANGING_BIG_METHODS if by_linker else catalogue.CHANGING_SMALL_METHODS
    with setup.debug(spec) as session:
        states = follow_the_changes(session)
    assert column(states["added", "Base"][0], "format") == ["pointers", "relative-selref"]


def test_a_memory_write_shows_at_once(setup):
    with setup.debug(with_pointer_lists(setup)) as session:
        session.run_to("start")
        (own,) = session.objc("methods Base -i")["lists"]
        selectors = column(own["methods"], "selector")
        imp_of_one = int(own["address"], 16) + 8 + 24 * selectors.index("one") + 16
        three = by(own["methods"], "selector")["three"]["imp"]
        session.write_word(imp_of_one, int(three, 16))
        one = by(session.objc("methods Base -i")["lists"][0]["methods"], "selector")["one"]
        assert (one["imp"], one["replaced"], one["holds"]) == (three, True, "-[Base three]")

        # The cache still has the old code, and that is what a send would run.
        assert by(session.objc("cache Base -i")["entries"], "selector")["one"]["agrees"] is False
        winner = session.objc("resolve -[Base one]")["winner"]
        assert (winner["owner"], winner["symbol"]) == ("cache", "-[Base one]")


def test_a_missing_method_goes_to_the_resolver_and_forwarding(setup):
    with setup.debug(image("forwarding")) as session:
        session.run_to("forwarded")
        assert session.objc("resolve -[Proxy resolved]")["winner"]["owner"] == "runtime"
        missing = session.objc("resolve -[Proxy sum:and:]")
        assert missing["winner"] is None
        fallbacks = by(missing["fallbacks"], "selector")
        assert fallbacks["resolveInstanceMethod:"]["owner"] == "Proxy"
        assert fallbacks["forwardingTargetForSelector:"]["owner"] == "Proxy"
        assert "forwardingTargetForSelector:" in session.text("resolve -[Proxy sum:and:]")


@pytest.mark.every_release
def test_the_true_isa_chain_of_an_observed_object(setup):
    with setup.debug(image("runtime_classes")) as session:
        session.run_to("hooked")
        really = session.output.values("chain")[-1].split()
        address = session.output.values("object")[0]
        for line in (f"object {address}", f"class {address}"):
            chain = session.objc(line)["chain"]
            assert column(chain, "name") == really
            assert column(chain, "made_at_run_time") == [True, True, False, False]
        assert session.objc(f"explain [{address} who]")["winner"]["symbol"] == "observingWho"
        assert session.objc(f"explain [{address} class]")["returns"] is None
        session.run_to("done")
        size, offset, _ = session.output.values("wider")[0].split()
        wider = session.objc("class Wider")
        assert wider["class"]["ro"]["instance_size"] == int(size)
        assert by(wider["ivars"], "name")["_count"]["offset"] == int(offset)


def test_an_unregistered_class_is_found_without_local_symbols():
    bare = live("lldb", Variant(local_symbols=False))
    with bare.debug(image("runtime_classes")) as session:
        session.run_to("allocated")
        assert column(session.objc("classes NSKVO*")["classes"], "name") == ["NSKVONotifying_Model"]


@pytest.mark.every_release
def test_a_future_class_is_the_heap_copy(setup):
    spec = image("future", opens=[image("future", "Later", name="libLater.so")])
    with setup.debug(spec) as session:
        session.run_to("opened")
        listed = session.objc("classes Later")["classes"]
        assert column(listed, "address") == session.output.values("class")
        assert column(listed, "realized") == [True]
        assert column(session.objc("categories Later")["categories"], "attached") == [True]
        winners = [session.objc(f"resolve -[{each} who]")["winner"] for each in ("Later", "Child")]
        session.run_to("used")
        assert column(winners, "owner") == session.output.values("who")
        assert "who" in column(session.objc("cache Later")["entries"], "selector")
        assert session.objc("doctor")["ok"]


def test_hundreds_of_added_lists_are_not_taken_for_damage(setup):
    with setup.debug(image("runtime_classes", "many_lists")) as session:
        session.run_to("done")
        added = set(session.output.values("added"))
        cls, methods = session.objc("class Record"), session.objc("methods Record -i")
    assert len(added) == 300 and cls["warnings"] == methods["warnings"] == []
    assert set(column(cls["properties"], "name")) == set(column(cls["protocols"], "name")) == added
    assert {each["selector"] for one in methods["lists"] for each in one["methods"]} == added
