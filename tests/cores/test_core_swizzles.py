"""swizzles on Mach-O cores of release builds."""

import pytest

from cores.core_setups import INTEL, PHONE
from support import hooks


@pytest.mark.parametrize(
    ("variant", "level", "stripped"), [(PHONE, "-Oz", True), (INTEL, "-O2", False)], ids=str
)
def test_chains_and_harms(make_viewer, variant, level, stripped):
    spec = hooks.hooked(level, *["-g0", "-Wl,-x"] * stripped)
    viewer = make_viewer(variant, "plugin", False)
    hooks.check_sound(viewer.objc, viewer.open(spec, "sound").before, stripped)
    hooks.check_harmful(viewer.objc, viewer.open(spec, "harmful").before, stripped)
    # A relative method list keeps a record of an exchange that was undone.
    (undone,) = viewer.objc("swizzles Wallet")["chains"]
    assert not undone["harm_is_doubtful"]
