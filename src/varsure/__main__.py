"""`python -m varsure`."""

import sys

from varsure.cli import main

sys.exit(main())
