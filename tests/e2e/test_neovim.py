import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

HERE = Path(__file__).parent
CONFIG = HERE.parents[1] / "editors" / "neovim"


def test_a_broken_ref_is_underlined_until_its_file_exists_and_then_hover_shows_it(repo):
    nvim = shutil.which("nvim")
    assert nvim, "nvim is not on the PATH"
    repo.git("init")
    repo.write("AGENTS.md", "# 規則\n\n😀 日本語: read @docs/style.md first.\n")
    environ = repo.environ()
    environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), environ["PATH"]])
    add_config = f"lua vim.opt.runtimepath:append([[{CONFIG}]])"
    done = subprocess.run(
        [nvim, "--clean", "--headless", "-n", "--cmd", add_config, "-l", HERE / "neovim.lua"],
        cwd=repo.root,
        env=environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr.decode()
    seen = json.loads(done.stdout)
    assert seen["underlined"] == ["@docs/style.md"]
    assert "Write short sentences." in seen["hover"]
