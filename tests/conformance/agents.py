"""Run a real agent for one turn against a mock, and return what it sent. Call `isolate` first.

Each gets a bare environment, a dummy key and no telemetry. The home must be a throw-away folder.
"""

import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from e2e.loopback import event_stream, mock_model

TIMEOUT_SECONDS = 180
PROMPT = "ping"
# The keys of a request under which prompt text lies, in the order in which a model reads them.
TEXT_KEYS = (
    *("system", "systemInstruction", "instructions"),
    *("messages", "contents", "input", "content", "parts", "text"),
)
# Copilot CLI puts it before what was typed.
TIME_STAMP = re.compile(r"\A<current_datetime>.*\n\n")


class NoRequestError(RuntimeError):
    """The agent ended before it asked the model anything."""


class Call(NamedTuple):
    tool: str
    arguments: dict


class Agent(NamedTuple):
    program: str
    """A glob below node_modules."""
    endpoint: str
    reply: Callable
    """From a call to the events of a stream that makes it. From None, to those that end the turn."""
    launch: Callable
    """From the mock's URL and the home to the arguments before the prompt, and the variables."""

    def version(self, modules):
        [package] = json.loads(Path(modules).with_name("package.json").read_bytes())["dependencies"]
        return json.loads(Path(modules, package, "package.json").read_bytes())["version"]

    def sent_text(self, modules, start, home):
        return "\n".join(texts(self.requests(modules, start, home)[0]))

    def requests(self, modules, start, home, prompt=PROMPT, calls=(), flags=(), env=()):
        """The body of each request, when the user types `prompt` and the model makes `calls` one by one."""
        pending = list(calls)

        def answer(request):
            # A subagent is not shown the prompt, and just ends its turn.
            call = pending.pop(0) if pending and prompt in texts(request) else None
            return event_stream(*self.reply(call))

        with mock_model(self.endpoint, answer) as (url, bodies):
            arguments, variables = self.launch(url, home)
            said = self.run(modules, start, home, [*arguments, prompt, *flags], variables | dict(env))
        if not bodies:
            raise NoRequestError(f"The agent sent no request. It said: {said}")
        return bodies

    def run(self, modules, start, home, arguments, env=()):
        """What the program prints. Without `launch`'s variables, it has no model to ask."""
        program = next(Path(modules).absolute().glob(self.program), None)
        if not program:
            raise FileNotFoundError(f"{modules} has no {self.program}; scripts/with_tools.py installs it.")
        with tempfile.TemporaryDirectory() as scratch:
            environ = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": scratch, **dict(env)}
            return _run([program, *arguments], start, environ)


def texts(node):
    """The prompt text of a request, piece by piece."""
    if isinstance(node, str):
        yield TIME_STAMP.sub("", node)
    elif isinstance(node, list):
        for item in node:
            yield from texts(item)
    elif isinstance(node, dict):
        for key in TEXT_KEYS:
            yield from texts(node.get(key))


def _claude(url, home):
    switches = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
    return ["-p"], {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        **dict.fromkeys(switches, "1"),
    }


def _gemini(url, home):
    settings = Path(home, ".gemini", "settings.json")
    settings.parent.mkdir(exist_ok=True)
    own = json.loads(settings.read_bytes()) if settings.exists() else {}
    ours = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    settings.write_text(json.dumps(own | ours))
    return ["-m", "gemini-2.5-flash", "-p"], {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        # Otherwise it starts twice, the second time with a larger heap.
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }


def _codex(url, home):
    config = [
        'model_provider="mock"',
        f'model_providers.mock={{name="mock",base_url="{url}/v1",env_key="MOCK_KEY",'
        'wire_api="responses",request_max_retries=0,stream_max_retries=0}',
        "analytics.enabled=false",
        "feedback.enabled=false",
        'otel.metrics_exporter="none"',
        "check_for_update_on_startup=false",
        "features.plugins=false",
        "features.apps=false",
    ]
    flags = [word for item in config for word in ("-c", item)]
    return ["exec", "--skip-git-repo-check", *flags], {"MOCK_KEY": "dummy"}


def _pi(url, home):
    provider = {"baseUrl": f"{url}/v1", "apiKey": "dummy", "api": "openai-completions"}
    models = Path(home, ".pi", "agent", "models.json")
    models.parent.mkdir(parents=True, exist_ok=True)
    models.write_text(json.dumps({"providers": {"mock": provider | {"models": [{"id": "m"}]}}}))
    return ["--no-session", "--model", "mock/m", "-p"], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


def _opencode(url, home):
    # It would download ripgrep to list the files beside a skill, which we do not compare.
    ripgrep = Path(home, ".cache", "opencode", "bin", "rg")
    ripgrep.parent.mkdir(parents=True, exist_ok=True)
    ripgrep.write_text("#!/bin/sh\n")
    ripgrep.chmod(0o755)
    options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}}, "options": options}
    switches = (
        f"OPENCODE_DISABLE_{name}"
        for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    )
    # With a title, it makes no request for one.
    return ["run", "--title", "t", "-m", "mock/mock"], {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}, "snapshot": False}),
        "OPENCODE_DB": ":memory:",
        "npm_config_offline": "true",
        **dict.fromkeys(switches, "1"),
    }


def _copilot(url, home):
    return ["--allow-all-paths", "-p"], {
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "mock",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_ALLOW_ALL": "true",
        "XDG_CACHE_HOME": _shared_cache().name,
    }


@cache
def _shared_cache():
    """Copilot CLI unpacks itself there, which takes longer than a run."""
    return tempfile.TemporaryDirectory()


def _claude_reply(call):
    # It merges answers that share an id.
    unique = uuid4().hex
    if call:
        block = {"type": "tool_use", "id": f"toolu_{unique}", "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "ok"}
    stop = "tool_use" if call else "end_turn"
    message = {"id": unique, "type": "message", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": {"input_tokens": 1, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]


def _gemini_reply(call):
    part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": "ok"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def _codex_reply(call):
    completed = {"type": "response.completed", "response": {"id": "r"}}
    if not call:
        return [completed]
    namespace, _, name = call.tool.rpartition(".")
    item = {
        "type": "function_call",
        "call_id": name,
        "namespace": namespace or None,
        "name": name,
        "arguments": json.dumps(call.arguments),
    }
    return [{"type": "response.output_item.done", "item": item}, completed]


def _pi_reply(call):
    if not call:
        return [{"choices": [{"index": 0, "delta": {"content": "ok"}, "finish_reason": "stop"}]}]
    function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
    delta = {"tool_calls": [{"index": 0, "id": "c", "type": "function", "function": function}]}
    return [{"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls"}]}]


AGENTS = {
    "claude": Agent(
        # Without install scripts, the program in .bin is only a stub.
        "@anthropic-ai/claude-code-linux-*/claude",
        "/messages",
        _claude_reply,
        _claude,
    ),
    "gemini": Agent(".bin/gemini", ":streamGenerateContent", _gemini_reply, _gemini),
    "codex": Agent(".bin/codex", "/responses", _codex_reply, _codex),
    "pi": Agent(".bin/pi", "/chat/completions", _pi_reply, _pi),
    "opencode": Agent("opencode-linux-*/bin/opencode", "/chat/completions", _pi_reply, _opencode),
    "copilot": Agent("@github/copilot-linux-*/copilot", "/chat/completions", _pi_reply, _copilot),
}


def _run(command, cwd, environ):
    """The output of a command. One that hangs is ended with all its children."""
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=environ,
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as child:
        try:
            return child.communicate(timeout=TIMEOUT_SECONDS)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            return f"nothing in {TIMEOUT_SECONDS} seconds"
        finally:
            if child.returncode is None:
                os.killpg(child.pid, signal.SIGKILL)
