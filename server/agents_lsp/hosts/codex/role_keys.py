"""What may stand in a role's file: its own three keys, and those of `config.toml`."""

import re
from collections.abc import Mapping
from typing import Any

from agents_lsp.hosts.settings import OBJECT, STRING, Type, is_string_list
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.patterns import regex

_KEY_NAMES = """
    agents allow_login_shell allow_symlinked_codex_home analytics approval_policy approvals_reviewer apps
    apps_mcp_product_sku audio auto_review background_terminal_max_timeout browser_use chatgpt_base_url
    check_for_update_on_startup cli_auth_credentials_store cloud code_mode compact_prompt computer_use
    daybreak default_permissions description desktop developer_instructions disable_paste_burst
    experimental_compact_prompt_file experimental_realtime_start_instructions
    experimental_realtime_webrtc_call_base_url experimental_realtime_ws_backend_prompt
    experimental_realtime_ws_base_url experimental_realtime_ws_model
    experimental_realtime_ws_startup_context experimental_thread_store experimental_thread_store_endpoint
    experimental_use_unified_exec_tool features feedback file_opener forced_chatgpt_workspace_id
    forced_login_method ghost_snapshot goals hide_agent_reasoning history hooks include_apps_instructions
    include_collaboration_mode_instructions include_environment_context include_environment_context_time
    include_permissions_instructions instructions js_repl_node_module_dirs js_repl_node_path log_dir
    marketplaces mcp_enterprise_managed_auth mcp_oauth_callback_port mcp_oauth_callback_url
    mcp_oauth_credentials_store mcp_optional_startup_grace_ms mcp_servers memories model
    model_auto_compact_token_limit model_auto_compact_token_limit_scope model_catalog_json
    model_context_window model_instructions_file model_post_turn_compact_threshold_percent model_provider
    model_providers model_reasoning_effort model_reasoning_summary model_verbosity name nickname_candidates
    notice notify openai_base_url orchestrator oss_provider otel permissions personality
    plan_mode_reasoning_effort plugins profile profiles project_doc_fallback_filenames project_doc_max_bytes
    project_root_markers projects realtime responses responses_api_metadata review_model rollout_trace
    sandbox_mode sandbox_workspace_write service_tier shell_environment_policy show_raw_agent_reasoning
    skills sqlite_home suppress_unstable_features_warning thread_unload_delay_secs tool_output_token_limit
    tool_suggest tools tui web_search windows
"""
_KEYS = frozenset(_KEY_NAMES.split())
_NICKNAME = regex(r" *+[\w-][\w -]*+", re.ASCII)


def _one_of(*words: str) -> Type:
    return Type(listed([*map(code, words)], "or"), lambda value: value in words)


def _are_nicknames(value: Any) -> bool:
    is_plain = is_string_list(value) and all(map(_NICKNAME.fullmatch, value))
    return is_plain and 0 < len(value) == len({each.strip() for each in value})


def _are_servers(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(each, dict) and each.keys() & {"command", "url"} for each in value.values()
    )


_TEXT = Type("a string that is not blank", lambda value: isinstance(value, str) and bool(value.strip()))
_POLICIES = ("untrusted", "on-failure", "on-request", "never")
_TYPES = {
    "name": STRING,
    "description": _TEXT,
    "developer_instructions": _TEXT,
    "nickname_candidates": Type("a list of different names in ASCII letters and digits", _are_nicknames),
    "model": STRING,
    "model_reasoning_effort": STRING,
    "model_verbosity": _one_of("low", "medium", "high"),
    "personality": _one_of("none", "friendly", "pragmatic"),
    "sandbox_mode": _one_of("read-only", "workspace-write", "danger-full-access"),
    "approval_policy": Type(
        "a policy such as `on-request` or `never`",
        lambda value: isinstance(value, dict) or value in _POLICIES,
    ),
    "web_search": Type("a mode such as `live` or `disabled`", lambda value: isinstance(value, str | dict)),
    "mcp_servers": Type("a table of servers, each with a `command` or a `url`", _are_servers),
    "tools": OBJECT._replace(name="a table"),
    "skills": Type("a table", lambda value: isinstance(value, dict) or value == []),
}
"""Codex checks the other keys too."""


def key_fault(values: Mapping[str, Any]) -> tuple[str, str] | None:
    """Why Codex drops a role with these values, and the remedy."""
    for key, value in values.items():
        if key not in _KEYS:
            return f"{code(key)} is no key that it knows", "Remove that key"
        if key in _TYPES and not _TYPES[key].accepts(value):
            return f"{code(key)} must be {_TYPES[key].name}", "Correct or remove that key"
    return None
