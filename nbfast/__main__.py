"""`python -m nbfast` is the `nbfast` command."""

import sys

from nbfast._cli import main

if __name__ == "__main__":
    sys.exit(main())
