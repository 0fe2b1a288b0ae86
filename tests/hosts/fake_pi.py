"""Stands in for a `pi` that runs our probe. All its wording is invented."""

import json
import os
import sys
from pathlib import Path

TOOLS = [
    {"name": "read", "description": "Opens.", "snippet": "Open things", "guidelines": [" Look first. "]},
    {"name": "bash", "description": "Runs.", "snippet": "Run things", "guidelines": ["Look first."]},
    {"name": "grep", "description": "Finds.", "snippet": "Find things", "guidelines": []},
]


def prompt(options, extra):
    active, model, (file,) = options["selectedTools"], options["model"], options["contextFiles"]
    snippets = [f"- {name}: {text}" for name, text in options["toolSnippets"].items() if name in active]
    rules = ["Shell it."] if "bash" in active and "grep" not in active else []
    rules += [rule for name in active for rule in options["toolGuidelines"].get(name, [])]
    block = f'<project_instructions path="{file["path"]}">\n{file["content"]}\n</project_instructions>'
    reader = next((name for name in ("read", "bash") if name in active), None)
    alias = "" if model["name"] == model["id"] else f" alias {model['name']}"
    sections = {
        "tools": ("\n".join(snippets) or "Bare hands.") + "\n\nThat is all.",
        "rules": "\n".join(f"- {rule}" for rule in [*rules, "Smile."]),
        "docs": "Ask the owl.",
        "addendum": options["appendSystemPrompt"],
        "project_context": f"House rules:\n\n{block}",
        "skills": reader and f"Tricks, by {reader}.\n\n<available_skills>\n</available_skills>",
        "model": f"{{Brain}} {model['id']}{alias} of {model['provider']}",
        "cwd": options["cwd"],
        **extra,
    }
    return "Hello, robot." + "".join(
        f"\n\n<{tag}>\n{text}\n</{tag}>" for tag, text in sections.items() if text
    )


def main(log, extra):
    with open(log, "a") as calls:
        print(json.dumps({"cwd": os.getcwd(), "env": dict(os.environ), "argv": sys.argv}), file=calls)
    samples = json.loads(Path("samples.json").read_text())
    answer = {
        "files": [f"{log}.release"],
        "tools": TOOLS,
        "active": ["read", "bash"],
        "models": [["acme", "big", "Big One", 200_000]],
        "catalogDate": 1000,
        "prompts": {name: prompt(options, extra) for name, options in samples.items()},
    }
    Path("answer.json").write_text(json.dumps(answer))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
