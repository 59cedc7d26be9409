"""Cores of what an app ships as: stripped, optimised, or with categories merged by the linker."""

from __future__ import annotations

import pytest

from cores.core_setups import APPLE_SILICON, INTEL
from support.catalogue import categories
from support.matrix import column
from support.programs import Variant, image

DEVICE = Variant("866.9", "arm64", "ios", local_symbols=False)
STRIPPED = ("-O2", "-Wl,-x,-S")


@pytest.mark.parametrize(
    ("variant", "lists"),
    [(INTEL, "-no_objc_relative_method_lists"), (DEVICE, "-objc_relative_method_lists")],
    ids=str,
)
def test_an_exchange_is_found_without_symbols(make_viewer, variant, lists):
    viewer = make_viewer(variant, "lldb", True)
    spec = image("changing_methods", "big main", *STRIPPED, f"-Wl,{lists}")
    for label, swizzled in (("start", []), ("exchanged", ["one", "two"])):
        viewer.open(spec, label)
        (base,) = viewer.session.objc("methods Base -i")["lists"]
        assert column(base["methods"], "symbol") == [None] * 3
        findings = viewer.session.objc("audit")["findings"]
        assert [(each["kind"], each["selector"]) for each in findings] == [
            ("swizzled", selector) for selector in swizzled
        ]


@pytest.mark.parametrize(("host", "label"), [("plugin", "main"), ("lldb", "used")])
def test_merged_categories_are_named_from_their_symbols(make_viewer, host, label):
    viewer = make_viewer(APPLE_SILICON, host, True)  # For x86-64, lld leaves them unmerged.
    core = viewer.open(categories("Foo A B C", "-Wl,-objc_category_merging"), label)
    (order,) = core.before.values("instance-order") + core.after.values("instance-order")
    (winner,) = core.before.values("-who") + core.after.values("-who")
    assert viewer.objc("categories Foo")["categories"] == []
    assert viewer.objc("resolve -[Foo who]")["winner"]["symbol"] == f"-[{winner} who]"
    (finding, _) = viewer.objc("audit")["findings"]
    assert finding["owners"] == order.split()
