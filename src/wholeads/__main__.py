"""`python -m wholeads` is the command."""

from wholeads.cli import main

main()
