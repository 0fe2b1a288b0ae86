import json
import shutil
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "release-kit"


def test_the_example_bundle_is_clean_and_has_a_subagent(repo):
    shutil.copytree(EXAMPLE, repo.root, dirs_exist_ok=True)
    assert repo.findings() == []
    main, auditor = (
        json.loads(repo.run("render", "--format", "json", *options).stdout)
        for options in ([], ["--agent", "auditor"])
    )
    assert "- release_commits: List the last 50 commits" in main["text"]
    assert "change nothing" in auditor["text"] and "change nothing" not in main["text"]
    assert [tool["name"] for tool in auditor["tools"]] == ["read", "bash", "release_tags", "release_commits"]
