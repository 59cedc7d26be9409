"""GDB sources this file to load objcscope."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
try:
    import objcscope
finally:
    # The folder may be a whole site-packages, which should not shadow GDB's own modules.
    del sys.path[0]

objcscope.load_gdb()
