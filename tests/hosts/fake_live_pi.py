"""Stands in for a `pi` that runs capture.js. `plan.json`, beside the log, says what it does."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import fake_pi


def main(folder):
    if "AGENTS_LSP_SCRATCH" not in os.environ:
        return fake_pi.main(str(folder / "probes"), {})
    plan = json.loads((folder / "plan.json").read_text())
    scratch, agent = Path(os.environ["AGENTS_LSP_SCRATCH"]), Path(os.environ["PI_CODING_AGENT_DIR"])
    sleep = [sys.executable, "-c", "import time; time.sleep(100)"]
    children = [subprocess.Popen(sleep, start_new_session=each) for each in plan.get("children", [])]
    call = {
        "argv": sys.argv,
        "env": dict(os.environ),
        "files": {each.name: each.is_file() and each.read_text() for each in agent.iterdir()},
        "pids": [os.getpid(), *(child.pid for child in children)],
    }
    for name in ("auth.json", "settings.json", "trust.json"):
        (agent / name).write_text("{}")
    (scratch / "reads.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in plan.get("reads", [])))
    (folder / "draft").write_text(json.dumps(call))
    (folder / "draft").replace(folder / "call.json")
    print(plan.get("says", ""), file=sys.stderr, flush=True)
    time.sleep(plan.get("sleeps", 0))
    provider, model = sys.argv[sys.argv.index("--model") + 1].split("/")
    text = plan.get("text", "").replace("{agent}", str(agent))
    answer = {
        "payload": {"messages": [{"role": "system", "content": text}, {"role": "user", "content": "hi"}]},
        "tools": plan.get("tools", []),
        "model": {"provider": provider, "id": model, "contextWindow": 50_000},
    }
    (scratch / "answer.json").write_text(json.dumps(plan.get("answer", answer)))
    return plan.get("exit")


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
