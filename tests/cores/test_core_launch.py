"""load and initialize on Mach-O cores."""

from __future__ import annotations

import pytest

from support.catalogue import LOAD_IN_LIBRARY, LOAD_NESTED, load
from support.matrix import by, column
from support.programs import image


def own_loads(viewer):
    order = viewer.objc("load")["order"]
    return [(entry["owner"], entry["state"]) for entry in order if not entry["system"]]


@pytest.mark.parametrize("spec", [load(), LOAD_IN_LIBRARY], ids=["one image", "two images"])
def test_load_inside_each_load_and_at_main(viewer, spec):
    cores = viewer.cores(spec)
    assert len(cores) > 4
    for core in cores:
        viewer.show(core)
        expected = [(owner, "done") for owner in core.before.values("load")]
        if core.label != "main":
            expected[-1] = (core.label.removeprefix("load "), "running")
        expected += [(owner, "pending") for owner in core.after.values("load")]
        assert own_loads(viewer) == expected, core.label


def test_the_running_batch_is_in_neither_queue(viewer):
    viewer.open(load(), "load Base")
    queues = viewer.objc("load")
    assert queues["loadable_classes"] == []
    assert column(queues["loadable_categories"], "owner") == ["Leaf(X)", "Base(Y)", "Mid(Z)"]


def test_an_image_opened_inside_a_load_joins_the_queues(viewer):
    core = viewer.open(LOAD_NESTED, "opened")
    pending = [(owner, "pending") for owner in core.after.values("load")]
    assert own_loads(viewer) == [("Base", "running"), *pending]
    queues = viewer.objc("load")
    assert column(queues["loadable_classes"], "owner") == ["Mid"]
    assert column(queues["loadable_categories"], "owner") == ["Base(Y)", "Base(W)"]
    assert by(queues["order"], "owner")["Mid"]["image"] == "libNested.dylib"


def test_initialize_before_during_and_after(viewer):
    cores = viewer.cores(image("initialize", "categories"))
    ran = [line.split() for line in cores[0].after.values("initialize")]
    assert len(cores) == len(ran) + 2 == 5
    for step, core in enumerate(cores):
        viewer.show(core)
        _, *chain = viewer.objc("initialize Leaf")["classes"]
        assert [[entry["runs"], entry["name"]] for entry in chain] == ran
        states = ["initialized"] * step + ["initializing"] + ["uninitialized"] * 3
        assert column(chain, "state") == states[1:4], core.label


def test_a_deadlock_of_two_initializers(viewer):
    viewer.open(image("initialize", "deadlock"), "deadlocked")
    threads = viewer.objc("initialize")["threads"]
    assert [(each["inside"], each["waits_for"], each["deadlocked"]) for each in threads] == [
        (["Base"], "Other", True),
        (["Other"], "Base", True),
    ]
