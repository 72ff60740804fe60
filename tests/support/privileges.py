"""Runs a command as the kernel treats an ordinary user, while it can still read this checkout."""

import os
import sys

_IS_ROOT = sys.platform == "linux" and os.geteuid() == 0

WITHOUT_PRIVILEGES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if _IS_ROOT else ()
