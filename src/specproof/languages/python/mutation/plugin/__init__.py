"""The pytest plugin that `specproof mutate` copies into the project's own environment.

specproof may not be installed there. This package imports only the standard library and pytest,
and is written for Python 3.12. This file must also parse on older versions, to reject them.
"""

import os
import platform
import sys

import pytest

if not hasattr(sys, "monitoring"):
    raise pytest.UsageError(
        "`specproof mutate` needs CPython 3.12 or later, and the project's pytest runs on "
        + platform.python_version()
    )
if not hasattr(os, "fork"):
    raise pytest.UsageError("`specproof mutate` needs fork(). On Windows, run it in WSL")
if not hasattr(pytest, "version_tuple") or pytest.version_tuple < (8,):
    raise pytest.UsageError("`specproof mutate` needs pytest 8 or later, not " + pytest.__version__)
