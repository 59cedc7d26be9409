"""Bare `objc explain` on the Mach-O cores of crashes, which do not say what signal came."""

import pytest

from cores.core_setups import APPLE_SILICON, INTEL
from support import crashes
from support.macho_cores import record


@pytest.mark.parametrize(("variant", "host"), [(APPLE_SILICON, "plugin"), (INTEL, "lldb")], ids=str)
def test_each_crash_is_explained(make_viewer, variant, host):
    viewer = make_viewer(variant, host, True)
    # A Mach-O program has no run loop. A fault in plain C leaves no trace in its core.
    for name in [each for each in crashes.EXPECTED if each not in ("rethrown", "null", "aborted")]:
        run = record(crashes.CRASHES, variant, name)
        viewer.show(run["abort"])
        assert crashes.check(viewer.session, run.output) == name

    viewer.open(crashes.CRASHES, "sound", "sound", "weak_in_dealloc")
    healthy = viewer.objc("explain")
    assert (healthy["crash"], healthy["crash_unknown"]) == (None, True)
    viewer.open(crashes.CRASHES, "abort", "null")
    assert "does not say whether the program crashed" in viewer.session.error("explain")
