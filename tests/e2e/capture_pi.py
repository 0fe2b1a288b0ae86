"""Run real Pi once against a loopback mock and print the prompt and tools it sent.

usage: capture_pi.py PI CWD HOME [NAME=VALUE...] [--default-model] [extra pi args...]

Pi gets a bare environment, the variables given, and a dummy key. HOME must be a throw-away folder: Pi
writes to it. With --default-model, Pi's settings have to name the model, which is mock/mock-1.
On Linux this runs in a new network namespace with only loopback up.
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import takewhile
from pathlib import Path

from loopback import isolate, mock_model

from agents_lsp.live.replies import event_stream

MODEL = {
    "id": "mock-1",
    "name": "mock-1",
    "reasoning": False,
    "input": ["text"],
    "contextWindow": 128000,
    "maxTokens": 4096,
    "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
}
REPLY = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}]}
STREAM = event_stream(REPLY) + "data: [DONE]\n\n"


def provider_at(url, **model):
    return {"baseUrl": f"{url}/v1", "apiKey": "dummy", "api": "openai-completions", "models": [MODEL | model]}


def first_request(pi, cwd, home, args=(), timeout=120):
    """Return the body of the first chat request that Pi makes."""
    with mock_model("/chat/completions", STREAM) as (url, bodies), tempfile.TemporaryDirectory() as tmp:
        config = provider_at(url)
        provider = Path(tmp, "provider.js")
        provider.write_text(f'export default (pi) => pi.registerProvider("mock", {json.dumps(config)});\n')
        assignments = list(takewhile(lambda arg: "=" in arg and not arg.startswith("-"), args))
        env = {
            **dict(each.split("=", 1) for each in assignments),
            "PATH": os.environ["PATH"],
            "HOME": os.path.abspath(home),
            "PI_OFFLINE": "1",
            "PI_TELEMETRY": "0",
        }
        model = [] if "--default-model" in args else ["--model", "mock/mock-1"]
        extra = [arg for arg in args[len(assignments) :] if arg != "--default-model"]
        options = ["--no-session", "-e", str(provider), *model, *extra]
        command = [os.path.abspath(pi), *options, "-p", "hi"]
        done = subprocess.run(command, cwd=cwd, env=env, input=b"", capture_output=True, timeout=timeout)
    if not bodies:
        said = done.stderr.decode(errors="replace")
        raise RuntimeError(f"Pi sent no request (exit {done.returncode}): {said}")
    return bodies[0]


def capture(pi, cwd, home, args=()):
    body = first_request(pi, cwd, home, args)
    content = next(m["content"] for m in body["messages"] if m["role"] in ("system", "developer"))
    functions = [tool["function"] for tool in body.get("tools", [])]
    return {
        "system": content if isinstance(content, str) else "".join(part["text"] for part in content),
        "tools": [{"name": f["name"], "description": f.get("description", "")} for f in functions],
    }


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    if sys.platform == "linux":
        isolate()
    try:
        print(json.dumps(capture(*sys.argv[1:4], sys.argv[4:]), indent=2))
    except (OSError, RuntimeError, subprocess.TimeoutExpired) as error:
        sys.exit(str(error))
