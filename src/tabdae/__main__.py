"""`python -m tabdae` is the command."""

from tabdae.cli import run

run()
