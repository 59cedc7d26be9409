"""Protocols and overrides in a process with a shared cache. The model says what is true."""

import struct

import pytest
from tests.speed.iphone import SMALL, App, Host
from tests.speed.iphone.classes import INSTANCE

from objcscope.errors import Error

CANONICAL = 1 << 29


def add_protocol(app, name, methods):
    """As the cache builder's own copy, which lies in no image."""
    memory, cache = app.memory, app.cache
    words = [0, memory.add_text(cache.objc_ro, name), 0, 0, 0, methods.address, 0, 0]
    return memory.add_words(cache.regions.data, *words, 96 | CANONICAL << 32, 0, 0, 0)


@pytest.mark.parametrize("local_symbols", [True, False], ids=["symbols", "stripped"])
def test_a_protocol_that_only_the_caches_table_has(local_symbols):
    app = App(SMALL)
    methods = app.responder.own[INSTANCE]
    absent = next(each for each in app.cache.images if not each.loaded)
    entries = {
        name: [(add_protocol(app, name, methods), each.cache_index) for each in images]
        for name, images in (("UIResponding", [absent, app.uikit]), ("NotLoaded", [absent]))
    }
    app.memory.write(app.opt + 36, struct.pack("<i", app.cache.hash_table(entries) - app.opt))
    scope = Host(app, local_symbols).scope

    answer = scope.protocol("UIResponding", "UIViewController")
    assert [each["selector"] for each in answer["methods"]] == methods.selectors
    assert all(each["implemented"] and not each["required"] for each in answer["methods"])
    assert (answer["made_at_run_time"], answer["all_adopters"]) == (False, False)
    assert answer["warnings"] == []
    with pytest.raises(Error, match="no protocol is named 'NotLoaded'"):
        scope.protocol("NotLoaded")


def test_an_override_of_a_cached_method_is_found_by_its_selectors_address():
    app = App(SMALL)
    selector = app.responder.own[INSTANCE].selectors[-1]
    own = app.compiler.add_class(app.executable, "Mine", app.responder, [selector]).own[INSTANCE]
    for entry, types, arena in (
        (own.entry(selector), "v@:d", app.executable.data),
        (app.responder.own[INSTANCE].entry(selector), "v@:@", app.cache.objc_ro),
    ):
        app.memory.write(
            entry + 4, struct.pack("<i", app.memory.add_text(arena, types) - entry - 4)
        )
    (finding,) = [f for f in Host(app).scope.audit()["findings"] if f["class"] == "Mine"]
    assert (finding["selector"], finding["owners"]) == (selector, ["Mine", "UIResponder"])
    assert finding["types"] == ["v@:d", "v@:@"]
