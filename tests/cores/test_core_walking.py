"""Paths and trees in Mach-O cores, where `po` does not work."""

from cores.core_setups import INTEL
from support import walking
from support.catalogue import HEAP_WALK, SWIFT_LEAKS
from support.programs import image


def test_paths_and_trees(make_viewer):
    viewer = make_viewer(INTEL, "lldb", True)
    printed = viewer.open(HEAP_WALK, "built").before
    walking.check_paths(viewer.session, printed)
    walking.check_chains(viewer.session, printed)
    walking.check_tree(viewer.session)


def test_a_global_needs_no_debug_info(make_viewer):
    viewer = make_viewer(INTEL, "lldb", True)
    printed = viewer.open(image("heap", "walk", "-fobjc-arc", "-Os", "-g0"), "built").before
    paths = dict(each.split(" ", 1)[::-1] for each in printed.values("path"))
    assert viewer.objc("object shared.items[0]")["address"] == paths["model.items[0]"]
    assert viewer.objc("object +[Shelf spare]")["address"] == paths["+[Shelf spare]"]


def test_swifts_paths_can_be_typed_back(make_viewer):
    viewer = make_viewer(INTEL, "lldb", True)
    cases = [each.split() for each in viewer.open(SWIFT_LEAKS, "built").before.values("case")]
    paths = {
        part["path"]: part["value_info"]["raw"]
        for _, kept, page, _ in cases
        if kept == "1"
        for part in viewer.objc(f"object {page} --depth 1")["tree"]["parts"]
        if part["path"]
    }
    edges = [edge for cycle in viewer.objc("leaks")["cycles"] for edge in cycle["edges"]]
    inside = {f"{e['holder']}.{e['via']}": e["held"] for e in edges if "." in (e["ivar"] or "")}
    assert any(each.endswith(".actions.tap") for each in inside)
    paths.update(inside)
    for page in (page for _, kept, page, _ in cases[:4] if kept == "1"):
        paths[viewer.objc(f"holders {page}")["paths"][0]["root"]] = page
    assert any(each.endswith(".listener.page") for each in paths)
    for path, address in paths.items():
        assert viewer.objc(f"object {path}")["address"] == address, path


def test_a_tree_is_bounded_and_says_so(make_viewer):
    viewer = make_viewer(INTEL, "plugin", False)
    viewer.open(image("heap", "wide", "-fobjc-arc"), "built")
    wide = viewer.session.objc("object wide --depth 1")["tree"]
    assert len(wide["parts"]) == 200 and 100 <= wide["left_out"] <= 101  # The isa may count.
    rows = viewer.session.objc("object rows --depth 1")
    assert not rows["complete"] and "parts of the tree" in rows["warnings"][0]["message"]
    assert 2000 <= len(rows["tree"]["parts"]) <= 2050
