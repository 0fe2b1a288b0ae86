"""The repositories of make_monorepo.py, built once and kept between runs.

usage: repositories.py SCALE

Prints the folder.
"""

import getpass
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

GENERATOR = Path(__file__).with_name("make_monorepo.py")
BROKEN_REFS = 30
"""At scale 1."""


def monorepo(scale: int) -> Path:
    """It is kept outside this checkout, whose ignore rules and instructions would change what a tool does."""
    cache = Path(tempfile.gettempdir()).resolve() / f"agents-lsp-bench-{getpass.getuser()}"
    root = cache / f"{zlib.crc32(GENERATOR.read_bytes()):08x}-scale-{scale}"
    if outer := next((folder for folder in root.parents if (folder / ".git").exists()), None):
        sys.exit(f"{cache} is inside the repository {outer}. Set TMPDIR to a folder outside it.")
    if not _is_intact(root):
        print(f"Writing the repository of scale {scale} to {root}", file=sys.stderr)
        shutil.rmtree(root, ignore_errors=True)
        subprocess.run([sys.executable, GENERATOR, root, str(scale)], check=True)
    return root


def _is_intact(root: Path) -> bool:
    """A build may have been cut short, and systems clear old files out of the temporary folder."""
    if not (root / ".git").is_dir():
        return False
    status = subprocess.run(["git", "status", "--porcelain"], cwd=root, capture_output=True)
    return status.returncode == 0 and not status.stdout


if __name__ == "__main__":
    print(monorepo(int(sys.argv[1])) if sys.argv[1:] else sys.exit(__doc__))
