"""Run a real agent for one turn against a mock, and return what it sent. Call `isolate` first.

Each gets a bare environment, a dummy key and no telemetry. The home must be a throw-away folder.
"""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from e2e.loopback import event_stream, mock_model

TIMEOUT_SECONDS = 180
# The keys of a request under which prompt text lies, in the order in which a model reads them.
TEXT_KEYS = (
    *("system", "systemInstruction", "instructions"),
    *("messages", "contents", "input", "content", "parts", "text"),
)


class Agent(NamedTuple):
    package: str
    program: str
    """A glob below node_modules."""
    endpoint: str
    reply: str
    """The shortest stream that ends the turn."""
    launch: Callable
    """From the mock's URL and the home to the arguments and variables."""

    def version(self, modules):
        return json.loads(Path(modules, self.package, "package.json").read_bytes())["version"]

    def sent_text(self, modules, start, home):
        program = next(Path(modules).absolute().glob(self.program))
        with mock_model(self.endpoint, self.reply) as (url, bodies), tempfile.TemporaryDirectory() as scratch:
            arguments, variables = self.launch(url, home)
            environ = {**variables, "PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": scratch}
            said = _run([program, *arguments], start, environ)
        if not bodies:
            raise RuntimeError(f"{self.package} sent no request. It said: {said}")
        return "\n".join(_texts(bodies[0]))


def _claude(url, home):
    switches = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
    return ["-p", "ping"], {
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
    return ["-m", "gemini-2.5-flash", "-p", "ping"], {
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
    return ["exec", "--skip-git-repo-check", *flags, "ping"], {"MOCK_KEY": "dummy"}


_MESSAGE = {"id": "m", "type": "message", "role": "assistant", "model": "mock", "content": []}
_CANDIDATE = {"content": {"role": "model", "parts": [{"text": "ok"}]}, "finishReason": "STOP"}
AGENTS = {
    "claude": Agent(
        "@anthropic-ai/claude-code",
        # Without install scripts, the program in .bin is only a stub.
        "@anthropic-ai/claude-code-linux-*/claude",
        "/messages",
        event_stream(
            {
                "type": "message_start",
                "message": {**_MESSAGE, "usage": {"input_tokens": 1, "output_tokens": 1}},
            },
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "ok"}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
            {"type": "message_stop"},
        ),
        _claude,
    ),
    "gemini": Agent(
        "@google/gemini-cli",
        ".bin/gemini",
        ":streamGenerateContent",
        event_stream({"candidates": [_CANDIDATE]}),
        _gemini,
    ),
    "codex": Agent(
        "@openai/codex",
        ".bin/codex",
        "/responses",
        event_stream({"type": "response.completed", "response": {"id": "r"}}),
        _codex,
    ),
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


def _texts(node):
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _texts(item)
    elif isinstance(node, dict):
        for key in TEXT_KEYS:
            yield from _texts(node.get(key))
