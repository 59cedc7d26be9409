"""locks and pools on Mach-O cores, which give neither a thread's id nor where its slots are."""

from __future__ import annotations

import pytest

from cores.core_setups import APPLE_SILICON, OLDEST
from support import thread_checks as checks


@pytest.mark.parametrize(
    ("variant", "host"), [(APPLE_SILICON, "lldb"), (OLDEST, "plugin")], ids=str
)
def test_locks_and_pools(make_viewer, variant, host):
    viewer = make_viewer(variant, host, True)
    for spec, expected in (checks.LOCKS, checks.LOCK_CHECKS), (checks.POOLS, checks.POOL_CHECKS):
        for label, check in expected.items():
            check(viewer.session, viewer.open(spec, label).before)
