"""The store: everything that compounded keeps, behind one service.

Every entry point imports this module first, and `make install` runs it, so any Python 3 must be able to read it.
"""

import sys

VERSION = "2.1.0"

if sys.platform == "win32":
    sys.exit("compounded does not run on native Windows: install it, and your agent, inside WSL (wsl --install).")
if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("compounded needs Python 3.10 or newer: install one, and name it as in `make install PYTHON=python3.12`.")
