"""Every reason to skip a test: what a system may lack. Linux lacks none of it.

Each is a mark for a test, and `require` skips from inside one. A run ends with the count for each.
"""

import ctypes
import os
import shutil
import sys
import tempfile

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")


def _makes_links():
    """Windows needs a privilege for it, and wine 8 reports success but makes nothing."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink("target", link := os.path.join(folder, "link"))
        except OSError:
            return False
        return os.path.islink(link)


def _tells_case():
    with tempfile.NamedTemporaryFile(prefix="a") as file:
        return not os.path.exists(file.name.upper())


# Anywhere else a missing git fails the tests.
needs_git = pytest.mark.skipif(IS_WINE and not shutil.which("git"), reason="no git under wine")
needs_links = pytest.mark.skipif(IS_WINDOWS and not _makes_links(), reason="no symbolic links")
needs_case = pytest.mark.skipif(
    sys.platform != "linux" and not _tells_case(), reason="the disk ignores letter case"
)
needs_scripts = pytest.mark.skipif(IS_WINDOWS, reason="POSIX only: a shell, or a script as a program")
needs_modes = pytest.mark.skipif(IS_WINDOWS, reason="POSIX only: file modes")
needs_odd_names = pytest.mark.skipif(
    IS_WINDOWS, reason="POSIX only: names that Windows forbids or reads otherwise"
)
needs_posix = pytest.mark.skipif(IS_WINDOWS, reason="POSIX only: FIFOs, signals or pseudo-terminals")
needs_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="Linux only: inotify, fork, /proc, /dev/full or names of any bytes"
)


def wine_gap(what):
    return pytest.mark.skipif(IS_WINE, reason=f"a gap of wine: {what}")


def is_lacking(mark):
    return mark.args[0]


def require(mark):
    if is_lacking(mark):
        pytest.skip(mark.kwargs["reason"])
