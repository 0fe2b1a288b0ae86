"""How `check` says what it did not check."""

import json

import pytest


@pytest.fixture
def passed_over(repo):
    repo.lay_out("--- AGENTS.md\nHello.\n--- other.md\n")
    return lambda *options: repo.run("check", "--strict", "AGENTS.md", "other.md", *options)


def test_a_note_goes_to_stderr_and_the_summary_is_no_clean_pass(passed_over):
    done = passed_over()
    assert done.returncode == 0
    assert done.stdout == "Checked 1 file: no findings there. Not everything was checked: see 1 note.\n"
    assert done.stderr.startswith("note: other.md: This file was not checked")


def test_json_lists_the_notes(passed_over):
    [note] = json.loads(passed_over("--format", "json").stdout)["notes"]
    assert note["path"] == "other.md" and "not checked" in note["message"]


def test_sarif_has_a_notification_and_the_run_still_succeeds(passed_over):
    [invocation] = json.loads(passed_over("--format", "sarif").stdout)["runs"][0]["invocations"]
    assert invocation["executionSuccessful"]
    assert [each["level"] for each in invocation["toolExecutionNotifications"]] == ["note"]
