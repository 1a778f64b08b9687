"""`python -m tabdae` is the command."""

import sys

from tabdae.cli import main

sys.exit(main())
