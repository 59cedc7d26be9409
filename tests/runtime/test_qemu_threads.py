"""Under qemu too, a stop in GDB stops every thread. Tests of backtraces depend on it."""

import re
import time
from pathlib import Path

from support.debuggers import debug
from support.programs import Variant, build, image

ALWAYS_EMULATED = Variant("866.9", "arm64", "ios", arm64e=True)


def test_a_polling_thread_stands_still_at_a_breakpoint_and_goes_on_afterwards():
    with debug(build(image("initialize", "waiting"), ALWAYS_EMULATED), "gdb") as session:
        session.run_to("waiting")
        waiter = re.search(r"Thread \d+\.(\d+)", session.command("info threads 2"))[1]
        status = Path(f"/proc/{waiter}/status")

        def times_it_slept():
            return next(
                line for line in status.read_text().splitlines() if line.startswith("volun")
            )

        before = times_it_slept()
        time.sleep(0.1)  # Left alone, it wakes five times in each millisecond.
        assert times_it_slept() == before
        session.run_to("done")
        assert "waiter resumes" in session.output.stdout
