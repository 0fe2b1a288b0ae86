import json
import re

from repository import PI_EXPANDS


def test_the_outline_nests_refs_and_lists_what_was_skipped(repo):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@big.md @gone.md\n--- .pi-map.md\nMap\n--- .pi-map.index.md\n")
    repo.write("big.md", "abc\n" * 4000)
    done = repo.run("render", "--format", "outline", "--context-window", "20000")
    assert "of a budget of 3,616" in done.stdout and "past the limit" in done.stderr
    assert re.search(
        r"├─ <project_context> .*\n│  └─ AGENTS.md .*\n│     └─ big.md +~4,000 +9\d.\d% █{18}", done.stdout
    )
    assert re.search(r"Message project-map: .* 3,000\n(.*\n)*├─ .pi-map.md .*\n└─ other text", done.stdout)
    assert done.stdout.endswith("Skipped\n  gone.md: it does not exist\n")


def test_the_json_says_whether_the_prompt_fits(repo):
    def budget(*options):
        return json.loads(repo.run("render", "--format", "json", *options).stdout)["budget"]

    assert budget() == {"context_window": None, "reserve": 16384, "max_tokens": None, "fits": True}
    assert not budget("--context-window", "16385")["fits"]
    for wrong in ("0", "-5", "big"):
        assert repo.run("render", f"--context-window={wrong}").returncode == 2
