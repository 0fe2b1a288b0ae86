"""Which of Codex's settings a live run may have, and which an administrator's files must not hold."""

import base64
from collections.abc import Iterator, Mapping
from typing import Any

from agents_lsp.hosts.codex import settings as codex
from agents_lsp.hosts.codex.roles import ROLE_FILES
from agents_lsp.hosts.search import existing
from agents_lsp.hosts.settings import SettingsFile, Syntax, parse_toml, read_settings
from agents_lsp.live import settings
from agents_lsp.live.copy import Copy
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError

_FEATURES = """
    code_mode code_mode_only collab compact_filesystem_context compress_skill_paths current_time_reminder
    default_mode_request_user_input defer_environment_context defer_goal_tools exec_permission_approvals
    fast_mode goals image_generation memories multi_agent multi_agent_v2 omit_skill_descriptions
    omit_tool_namespace_descriptions personality request_permissions_tool shell_tool skip_host_skill_discovery
    sleep_tool unified_exec utc_environment_date view_image web_search_cached web_search_request
"""
_SHARED = """
    allow_login_shell approval_policy approvals_reviewer developer_instructions include_apps_instructions
    include_collaboration_mode_instructions include_environment_context include_environment_context_time
    include_permissions_instructions instructions memories.use_memories model model_catalog_json
    model_context_window model_instructions_file model_reasoning_effort model_reasoning_summary
    model_verbosity personality project_doc_fallback_filenames project_doc_max_bytes sandbox_mode
    sandbox_workspace_write service_tier skills.bundled skills.config skills.include_instructions
    skills.max_context_tokens tools web_search
"""
_IN_ANY_LAYER = (*_SHARED.split(), *(f"features.{name}" for name in _FEATURES.split()))
IN_CONFIG = (*_IN_ANY_LAYER, "agents", "allow_symlinked_codex_home", "project_root_markers")
IN_ROLE = (*_IN_ANY_LAYER, "name", "description", "nickname_candidates")

_FEATURES_OFF = """
    hooks plugins apps remote_plugin skill_mcp_dependency_install shell_snapshot shell_snapshot_v2
    daemon_auto_start network_proxy respect_system_proxy system_proxy_fallback secret_auth_storage
"""
SWITCHES = {
    **{f"features.{name}": "false" for name in _FEATURES_OFF.split()},
    **dict.fromkeys(("cli_auth_credentials_store", "mcp_oauth_credentials_store"), "file"),
    **dict.fromkeys(("otel.exporter", "otel.trace_exporter"), "none"),
    "memories.generate_memories": "false",
    "notify": "[]",
}
"""Given as flags, which win over every layer but a role's and the managed one."""

_HARMLESS = (
    *IN_CONFIG,
    *("projects", "tui", "notice", "history", "file_opener", "hide_agent_reasoning", "review_model"),
    *("compact_prompt", "model_auto_compact_token_limit", "tool_output_token_limit"),
)
_OUTRANKED = (
    *SWITCHES,
    *("hooks", "plugins", "marketplaces", "apps", "otel", "analytics", "feedback", "model_provider"),
    *("model_providers", "openai_base_url", "check_for_update_on_startup", "shell_environment_policy"),
)
_LIMITS = (
    *("allowed_approval_policies", "allowed_approvals_reviewers", "allowed_sandbox_modes", "rules"),
    *("allowed_web_search_modes", "allow_managed_hooks_only", "additional_developer_instructions"),
    # Among requirements this lists the servers that a user may have, and starts none.
    "mcp_servers",
)


def left_out(values: Mapping[str, Any], keys: tuple[str, ...]) -> list[str]:
    """The keys that `settings.picked` drops."""

    def missing(table: Mapping[str, Any], kept: Mapping[str, Any]) -> Iterator[str]:
        for name, value in table.items():
            if name not in kept:
                yield name
            elif value is not kept[name]:
                yield from (f"{name}.{below}" for below in missing(value, kept[name]))

    return [*missing(values, settings.picked(values, keys))]


def refuse_unsafe_system_settings(copy: Copy) -> None:
    """Codex reads these from their real place. A key that we do not know counts as unsafe."""
    for file, allowed in _system_files(copy):
        settings.refuse_if_unreadable("Codex", file)
        unknown = [key for key in left_out(file.values, allowed) if not _is_off(file, key)]
        if unknown:
            raise RefusalError(
                f"Codex was not run, as it would obey {code(unknown[0])} in {copy.snap.label(file.path)}, "
                "which is not among the settings known to start no program and send no request."
            )


def _is_off(file: SettingsFile, key: str) -> bool:
    return file.get(*key.split(".")) in (False, [], {}, {"enabled": False})


def _system_files(copy: Copy) -> Iterator[tuple[SettingsFile, tuple[str, ...]]]:
    """Each with the keys that it may have."""
    snap, folder = copy.snap, codex.SYSTEM_FOLDER

    def read(name: str) -> SettingsFile:
        return read_settings(snap, paths.resolve(folder, name), Syntax.TOML)

    limits = (*_LIMITS, *(key for key in _IN_ANY_LAYER if key.startswith("features.")))
    layers = [(read("config.toml"), (*_HARMLESS, *_OUTRANKED)), (read("managed_config.toml"), _HARMLESS)]
    layers += ((each, _HARMLESS) for each in _from_profiles("config_toml_base64"))
    yield from layers
    yield from (
        (each, limits) for each in (read("requirements.toml"), *_from_profiles("requirements_toml_base64"))
    )
    declared = (path for file, _ in layers for path in declared_roles(copy, file))
    yield from ((read(path), IN_ROLE) for path in (*existing(snap, folder, ROLE_FILES), *declared))


def declared_roles(copy: Copy, file: SettingsFile) -> Iterator[str]:
    tables = file.get("agents")
    for name in tables if isinstance(tables, dict) else ():
        if isinstance(spelling := file.get("agents", name, "config_file"), str):
            yield codex.path_in(copy.snap, file.path, spelling)


def _from_profiles(key: str) -> Iterator[SettingsFile]:
    for file in settings.mac_profiles("com.openai.codex"):
        try:
            values, fault = parse_toml(base64.b64decode(file.get(key) or "").decode())
        except (ValueError, TypeError):
            yield SettingsFile(file.path, error=f"its {code(key)} is not legible")
        else:
            yield SettingsFile(file.path, values, fault.cause if fault else file.error)
