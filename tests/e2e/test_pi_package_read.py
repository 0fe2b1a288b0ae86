"""`read_full` in real Pi: the model gets the whole file, or an error and none of it."""

import json
import os

import pytest

from e2e.pi_session import PiSession, call, system_prompt, tool_results, tools

WHOLE = {
    "long-line.txt": "x" * 300_000,
    "megabytes.txt": "".join(f"line {number}\n" for number in range(500_000)),
    "名前 é.txt": "é漢😀\u2028שלום e\u0301\n" * 30_000,
    "bom.txt": "\ufeffText\n",
    "crlf.txt": "\r\n one\r\ntwo\rthree\n\r\n",
    "@literal.txt": "With the sign",
}
ABOUT_20_000_TOKENS = "word " * 16_000
ROOM_FOR_ONE = 50_000


def read(pi, *paths):
    """Ask for all the files in one reply, and return whether each failed, with what the model got."""
    since = len(pi.events)
    requests = pi.prompt("Read.", [call("read_full", path=str(path)) for path in paths])
    failed = [event["isError"] for event in pi.events_of("tool_execution_end", since=since)]
    return list(zip(failed, tool_results(requests[-1])[-len(paths) :], strict=True))


def hook(body):
    return {"~/.pi/agent/extensions/hook.ts": f'export default (pi) => pi.on("tool_call", {body});'}


def test_files_reach_the_model_unchanged(tmp_path):
    files = WHOLE | {"literal.txt": "Without", "~/mine.txt": "Mine"}
    with PiSession(tmp_path, files, context_window=3_000_000).running() as pi:
        (pi.project / "link").symlink_to("bom.txt")
        for name, result in zip(WHOLE, read(pi, *WHOLE), strict=True):
            is_whole = result == (False, WHOLE[name])
            assert is_whole, name
        spellings = read(pi, pi.project / "bom.txt", "../project/bom.txt", "@bom.txt", "link", "~/mine.txt")
        assert spellings == [(False, WHOLE["bom.txt"])] * 4 + [(False, "Mine")]
    for event in pi.events_of("tool_execution_end"):
        assert list(event["result"]) == ["content"] and len(event["result"]["content"]) == 1
    assert pi.notifications == [] and pi.stderr == ""


def test_an_empty_file_is_an_empty_block(tmp_path):
    with PiSession(tmp_path, {"empty": ""}).running() as pi:
        [(failed, on_the_wire)] = read(pi, "empty")
    assert pi.events_of("tool_execution_end")[0]["result"] == {"content": [{"type": "text", "text": ""}]}
    assert not failed
    assert on_the_wire, "Pi no longer puts a placeholder for an empty result: update docs/pi-package.md"


def test_each_refusal_is_an_error_that_names_the_file_and_the_cause(tmp_path):
    causes = {
        "absent": "does not exist",
        "folder": "is a folder",
        "pipe": "not a regular file",
        os.devnull: "not a regular file",
        "loop": "loop",
        "nul": "NUL",
        "latin": "not UTF-8",
        "wide": "not UTF-8",
        "large": "does not fit",
        "huge": "does not fit",
    }
    files = {"folder/a": "", "nul": "TEXT\0", "latin": b"TEXT\xe9", "wide": "TEXT".encode("utf-16")}
    pi = PiSession(tmp_path, files | {"large": "TEXT" * 120_000, "huge": "TEXT"})
    os.mkfifo(pi.project / "pipe")
    os.truncate(pi.project / "huge", 5 * 2**30)
    (pi.project / "loop").symlink_to("loop")
    with pi.running():
        for (name, cause), (failed, text) in zip(causes.items(), read(pi, *causes), strict=True):
            prefix, _, said = text.partition(": ")
            assert failed and prefix == f"Cannot read {name}" and cause in said and "TEXT" not in said


@pytest.mark.parametrize("agents_lsp", [True, False], ids=["with agents-lsp", "without it"])
def test_calls_share_the_room_within_a_reply_and_across_turns(tmp_path, agents_lsp):
    files = {"big": ABOUT_20_000_TOKENS, "small": "Small"}
    with PiSession(tmp_path, files, context_window=ROOM_FOR_ONE, agents_lsp=agents_lsp).running() as pi:
        first, second, third = read(pi, "big", "big", "small")
        assert first == (False, ABOUT_20_000_TOKENS) and third == (False, "Small")
        assert second[0] and "does not fit" in second[1]
        assert read(pi, "big")[0][0]
        pi.compact()
        assert [failed for failed, _ in read(pi, "big", "big")] == [False, True]
    assert len(pi.notifications) == (0 if agents_lsp else 1)


@pytest.mark.parametrize(
    ("budget", "said"),
    [("context_window = 30000", "window of 30,000"), ("reserve = 120000", "120,000 reserved")],
)
def test_the_config_sets_the_budget(tmp_path, budget, said):
    files = {"big": ABOUT_20_000_TOKENS, ".agents-lsp.toml": f"[budget]\n{budget}\n"}
    with PiSession(tmp_path, files).running("--approve") as pi:
        [(failed, text)] = read(pi, "big")
    assert failed and said in text


def test_a_cancelled_read_is_an_error(tmp_path):
    # The tool asks for its budget first, so a command that holds the answer back keeps it running.
    slow = """#!/bin/sh
while read -r line; do
  case $line in *'"method":"budget"'*) read -r _ < "$HOME/go" ;; esac
  echo "${line%%,*}}"
done
"""
    pi = PiSession(tmp_path, {"a": "TEXT", "~/slow": slow})
    (pi.home / "slow").chmod(0o755)
    os.mkfifo(pi.home / "go")
    pi.env["AGENTS_LSP_COMMAND"] = str(pi.home / "slow")
    with pi.running():
        pi.begin("Read.", call("read_full", path="a"))
        with (pi.home / "go").open("w"):
            pi.abort()
        end = pi.wait_for("tool_execution_end")
    assert end["isError"] and end["result"]["content"][0]["text"] == "Cannot read a: the read was cancelled."


@pytest.mark.parametrize(
    ("options", "active"),
    [
        ((), {"read", "read_full"}),
        (("--tools", "read"), {"read"}),
        (("--tools", "read_full"), {"read_full"}),
        (("--no-tools",), set()),
    ],
)
def test_it_stands_beside_read_and_obeys_allowlists(tmp_path, options, active):
    with PiSession(tmp_path, {"a": "TEXT"}).running(*options) as pi:
        first, second = pi.prompt("Read.", [call("read", path="a"), call("read_full", path="a")])
    assert tools(first).keys() & {"read", "read_full"} == active
    assert ("Prefer read_full" in system_prompt(first)) == ("read_full" in active)
    assert [text == "TEXT" for text in tool_results(second)] == ["read" in active, "read_full" in active]


def test_a_hook_can_block_it(tmp_path):
    block = hook('(e) => e.input.path === "private" ? { block: true, reason: "Not that one" } : undefined')
    with PiSession(tmp_path, {"private": "TEXT", "open": "Open"} | block).running() as pi:
        assert read(pi, "private", "open") == [(True, "Not that one"), (False, "Open")]


def test_render_knows_its_wording_without_running_pi(tmp_path):
    with PiSession(tmp_path).running() as pi:
        [request] = pi.prompt("Hello.")
    previewed = json.loads(pi.agents_lsp("render", "--format", "json"))["tools"]
    assert {"name": "read_full", "description": tools(request)["read_full"]["description"]} in previewed
    assert "- read_full: " in system_prompt(request)
    assert pi.agents_lsp("render").removesuffix("\n") == system_prompt(request)
