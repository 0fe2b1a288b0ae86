"""Copilot CLI."""

import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.copilot.host import COPILOT
from agents_lsp.live.agents import copilot_settings
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch, version_in
from agents_lsp.live.copy import BREAK, Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.request import SYSTEM, Request
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError

_VERSION = regex(r"<version_information>([^<]*)")
_KEPT_VERSIONS = 2
_COMPILED = "compiled"
# A link can make any file a subagent, and YAML has many ways to write a key. So this finds each place where
# the word could be a whole value, and each escape that could spell a letter of it.
_ACTIVE_KEY = regex(
    r"""(?<![\w/@.-])(?=mcp[-_]?servers(?![\w/.-]))
      | (?<!\\)(?=\\++(?:(?:x|u00|U000000)[2-7][0-9a-f]|[\r\n\x85\u2028\u2029]))
      | (?=hooks["']?[ \t]*+:\s*+(?:\{|\w+:))""",
    re.X | re.I,
)
_OFF_SWITCHES = {
    "COPILOT_DISABLE_KEYTAR": "1",
    "COPILOT_ENTRA_DISABLE_ONEAUTH": "1",
    # A ref can bring a shell's profile into the copy.
    "COPILOT_DISABLE_LOGIN_SHELL_ENV": "1",
    "USE_TGREP": "false",
}


class Copilot(Agent):
    host = COPILOT
    # Only as it exits does it save its compiled code, and release its lock on the unpacked program.
    seconds_to_exit = 1.0
    variables = ("SKILL_CHAR_BUDGET",)
    path_variables = ("COPILOT_HOME",)
    active_names = copilot_settings.ACTIVE_IN_PROJECT

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        variables = {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": "stand-in",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            # This also trusts the folder, as we assume that the user does.
            "COPILOT_ALLOW_ALL": "true",
        }
        if cache := package_cache(home):
            variables |= {"COPILOT_PKG_CACHE_HOME": str(cache), "NODE_COMPILE_CACHE": str(cache / _COMPILED)}
        return Launch([*([f"--model={model}"] if model else []), "--allow-all-paths", "-p"], variables)

    def read(self, path: str) -> Call:
        return Call("view", {"path": path})

    def start_subagent(self, name: str) -> list[Call]:
        return [Call("task", {"agent_type": name, "name": "t", "description": "d", "prompt": TASK})]

    def invoke(self, definition: Source, arguments: str) -> Script:
        # Only its interactive mode expands a typed name.
        if definition.listing is None:
            raise RefusalError(
                f"A live render cannot invoke {code(definition.name)}, which has `disable-model-invocation`: "
                f"{self.host.title} takes it only from a user in an interactive session."
            )
        return Script(calls=[Call("skill", {"skill": definition.name})])

    def version_in(self, request: Request) -> str | None:
        found = (_VERSION.search(block.text) for block in request.blocks if block.role == SYSTEM)
        return next((version_in(each[1]) for each in found if each), None)

    def defuse(self, path: str, text: str) -> str:
        return _ACTIVE_KEY.sub(BREAK, text) if text.lstrip("\ufeff \t\r\n").startswith("---") else text

    def guard(self, copy: Copy) -> Launch:
        copilot_settings.refuse_if_managed(copy)
        variables = copilot_settings.carry_over(copy)
        return Launch(["--disable-builtin-mcps"], {**variables, **_OFF_SWITCHES})

    def undecided(self, load: Load) -> Collection[str]:
        """A subagent whose faulty `mcp-servers` keeps it out is in order once that key is defused."""
        skipped = load.definitions().skipped
        return [each.path for each in skipped if each.why is Why.INVALID and "`mcp-servers`" in each.reason]


def package_cache(home: Path) -> Path | None:
    """Where the program may keep the 235 MB that it unpacks, which takes longer than a whole run.

    The user's own copy will not do, as each run puts a lock into it. Without this one, `home` gets them.
    """
    temporary = os.path.realpath(tempfile.gettempdir())
    # The temporary folder was passed over for a reason, such as that it lies in the project.
    if not paths.is_within(os.path.realpath(home), temporary):
        return None
    # Windows gives each user a temporary folder.
    user = 0 if sys.platform == "win32" else os.getuid()
    cache = Path(temporary, f"agents-lsp.copilot.{user}")
    with suppress(OSError):
        with suppress(FileExistsError):
            cache.mkdir(0o700)
        found = cache.lstat()
        is_private = sys.platform == "win32" or (found.st_uid == user and not found.st_mode & 0o077)
        if stat.S_ISDIR(found.st_mode) and is_private:
            versions = sorted(cache.glob("pkg/*/[0-9]*"), key=os.path.getmtime)
            for old in versions[:-_KEPT_VERSIONS]:
                shutil.rmtree(old, ignore_errors=True)
                shutil.rmtree(cache / _COMPILED, ignore_errors=True)
            return cache
    return None


AGENT = Copilot()
