"""What Claude Code reads from a fixed place whatever we do: an administrator's settings, and two tokens."""

import glob
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.host import CLAUDE
from agents_lsp.hosts.settings import SettingsFile, Syntax, read_settings
from agents_lsp.live.agents import claude_text
from agents_lsp.live.agents.claude_settings import KEYS
from agents_lsp.live.settings import mac_profiles, refuse_if_unreadable
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

_DOMAIN = "com.anthropic.claudecode"
_REGISTRY_KEY = r"SOFTWARE\Policies\ClaudeCode"
# Those of its cloud sessions. It tries them at every start, even with a key of ours.
_TOKENS = tuple(f"/home/claude/.claude/remote/.{name}_token" for name in ("oauth", "session_ingress"))
# These only forbid, or are only shown. A key that we do not know may do anything.
_HARMLESS = regex(
    r"(?:disable|allowManaged|denied|blocked|strict|env\.(?:CLAUDE_CODE_)?DISABLE_)\w+"
    r"|permissions\.(?:allow|ask|defaultMode|disable\w+)|allowedMcpServers|availableModels|claudeMd|\$schema"
    r"|cleanupPeriodDays|companyAnnouncements|autoUpdatesChannel|minimumVersion|forceLogin(?:Method|OrgUUID)"
)


def refuse_if_active(snap: Snapshot) -> None:
    if token := next(filter(os.path.lexists, _TOKENS), None):
        raise RefusalError(f"{CLAUDE.title} was not run, as it would read the credential in {token}.")
    servers = read_settings(snap, paths.child(settings.MANAGED_FOLDER, "managed-mcp.json"), Syntax.JSON)
    for file in (*settings.managed_layers(snap), servers, *mac_profiles(_DOMAIN), *_registry()):
        refuse_if_unreadable(CLAUDE.title, file)
        if key := next(filter(_is_active, _keys(file)), None):
            _refuse(f"{code(key)} in {file.path}")
    for location in settings.DEFINITIONS:
        pattern = os.path.join(glob.escape(settings.MANAGED_FOLDER), location.names[0])
        for path in sorted(glob.glob(pattern, recursive=True)):
            if claude_text.is_active(snap.read(path).text):
                _refuse(f"the hooks, servers or shell snippets in {path}")


def _keys(file: SettingsFile) -> Iterator[str]:
    for key, value in file.values.items():
        if key in ("env", "permissions") and isinstance(value, dict):
            yield from (f"{key}.{name}" for name in value)
        elif value:
            yield key


def _is_active(key: str) -> bool:
    # An administrator's extra folders are real ones.
    return key == "permissions.additionalDirectories" or not (key in KEYS or _HARMLESS.fullmatch(key))


def _refuse(cause: str) -> NoReturn:
    raise RefusalError(
        f"{CLAUDE.title} was not run, as it would obey {cause}. "
        "An administrator's setting cannot be turned off, and could start a program or send a request."
    )


def _registry() -> list[SettingsFile]:
    found: list[SettingsFile] = []
    if sys.platform == "win32":
        import winreg

        for name, hive in (("HKLM", winreg.HKEY_LOCAL_MACHINE), ("HKCU", winreg.HKEY_CURRENT_USER)):
            path = f"{name}\\{_REGISTRY_KEY}"
            with suppress(OSError), winreg.OpenKey(hive, _REGISTRY_KEY) as key:
                try:
                    found.append(
                        SettingsFile(path, dict(json.loads(winreg.QueryValueEx(key, "Settings")[0])))
                    )
                except (ValueError, TypeError):
                    found.append(SettingsFile(path, error="it is no JSON object"))
    return found
