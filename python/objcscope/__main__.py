import sys

from objcscope.cli import main

sys.exit(main())
