"""What the usual questions cost in a process the size of an iPhone app's."""

import pytest
from tests.speed.iphone import FULL, App, Host
from tests.speed.iphone.questions import costs

pytestmark = pytest.mark.xdist_group("iphone")

#: The most reads as the first command, with and without local symbols, and at a later stop.
LIMITS = {
    "methods": (200, 350, 40),
    "hooked": (200, 350, 40),
    "resolve": (100, 240, 40),
    "kvo": (16, 16, 16),
    "unrealized": (40, 40, 40),
    "assoc": (45, 45, 40),
    "object": (460, 460, 40),
    "audit": (1200, 1200, 700),
    "swizzles": (1100, 1100, 700),
    "chains": (750, 750, 400),
}


@pytest.fixture(scope="module")
def app():
    return App(FULL)


def test_seeking_the_categories_that_hide_a_method_of_the_apps_takes_a_read_for_each_image():
    app = App(FULL)
    cls = next(c for c in app.compiler.classes if c.rw and c.preattached and c.superclass)
    theirs = next(each for each in cls.preattached if each.image.loaded)
    app.compiler.add_category(app.executable, app.nsobject, "Mine", theirs.selectors[:1])
    answer = Host(app).scope.audit()
    assert [theirs.owner, "NSObject(Mine)"] in [each["owners"] for each in answer["findings"]]
    assert answer["reads"] <= LIMITS["audit"][0] + 250  # As many have a category on a class in use.


def test_the_model_has_the_size_that_the_manual_gives(app):
    assert len(app.images) == 1500
    assert 75_000 <= len(app.compiler.classes) <= 80_000
    assert len({each.image for each in app.controller.preattached if each.image.loaded}) == 60


@pytest.mark.parametrize("local_symbols", [True, False], ids=["symbols", "stripped"])
@pytest.mark.parametrize("name", LIMITS)
def test_reads(app, name, local_symbols):
    first, later = costs(app, name, local_symbols)
    assert 0 < first.reads <= LIMITS[name][0 if local_symbols else 1]
    assert 0 < later.reads <= LIMITS[name][2]
    # Nor may fewer reads be had by making them much longer.
    assert first.packets <= 1.5 * first.reads
