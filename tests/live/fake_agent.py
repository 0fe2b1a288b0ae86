"""Stands in for a `claude`. `plan.json` says what it does, and `call.json` tells what it saw."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

SLEEP = [sys.executable, "-c", "import time; time.sleep(100)"]
DAEMON = f"import subprocess as s; print(s.Popen({SLEEP!r}, start_new_session=True, stdout=s.DEVNULL).pid)"


def post(url, body):
    headers = {"User-Agent": "claude-cli/9.8.7 (external)"}
    return urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)).read()


def main(folder):
    plan = json.loads((folder / "plan.json").read_text())
    pids = [os.getpid()]
    if plan.get("children"):
        pids += [subprocess.Popen(SLEEP).pid, int(subprocess.check_output([sys.executable, "-c", DAEMON]))]
    (folder / "draft").write_text(json.dumps({"env": dict(os.environ), "cwd": os.getcwd(), "pids": pids}))
    (folder / "draft").replace(folder / "call.json")
    for name in plan.get("writes", ()):
        Path(name).expanduser().write_text("Changed")
    print(plan.get("says", ""), file=sys.stderr, flush=True)
    time.sleep(plan.get("sleeps", 0))
    if "exit" in plan:
        return plan["exit"]
    texts = [Path(name).expanduser().read_text(errors="replace") for name in plan.get("sends", ())]
    system = "\n\n".join([f"You work in {os.getcwd()}.", *texts])
    tools = [{"name": "Read", "description": "Reads a file.", "input_schema": {"type": "object"}}]
    body = {"system": system, "messages": [{"role": "user", "content": "hi"}], "tools": tools}
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    post(url, {"system": "Make up a title.", "messages": body["messages"]})
    post(url, body | plan.get("request", {}))
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
