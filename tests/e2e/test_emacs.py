import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

HERE = Path(__file__).parent
RECIPE = HERE.parents[1] / "editors" / "emacs" / "agents-lsp.el"
INSTRUCTIONS = "# 規則\n\n😀 日本語: read @docs/style.md first.\n"


def test_a_ref_is_underlined_mended_completed_previewed_and_followed(repo):
    repo.git("init")
    repo.write("AGENTS.md", INSTRUCTIONS.replace("style", "Style"))
    repo.write("docs/style.md", "Write short sentences.\n")
    emacs = shutil.which("emacs")
    assert emacs, "emacs is not on the PATH"
    environ = repo.environ() | {"LC_ALL": "C.UTF-8"}
    environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), environ["PATH"]])
    done = subprocess.run(
        [emacs, "--batch", "-f", "package-initialize", "-l", RECIPE, "-l", HERE / "emacs.el"],
        cwd=repo.root,
        env=environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr.decode()
    seen = json.loads(done.stdout)
    assert "Write short sentences." in seen.pop("hover")
    assert seen == {
        "outside": None,
        "underlined": "@docs/Style.md",
        "fixed": INSTRUCTIONS,
        "completed": "@docs/style.md",
        "definition": "style.md",
    }
