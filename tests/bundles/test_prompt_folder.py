"""The rules about the text of a prompt folder, and about publishing it."""

import json

import pytest

PACKAGE = '--- package.json\n{ "pi": {} }\n'


def test_forbidden_phrases_in_each_kind_of_file(repo):
    repo.check(
        PACKAGE,
        r"""
        --- .agents-lsp.toml
        pi = { forbid = ["multi_grep", "Old Name", "旧名", " "] }
        --- config/prompt/preamble.md
        Use Multi_Grep, not multi_grep_v2 or an old name.
        #!  ^^^^^^^^^^ forbidden-text warning
        これは旧名です
        #! ^^ forbidden-text
        --- config/prompt/subagent/agents/scout.md
        Ask Old  Name.
        #!  ^^^^^^^^^ forbidden-text
        --- config/prompt/routing.jsonc
        // multi_grep is gone
        ["Try multi_grep.", "Try:\nmulti_grep"]
        #!    ^^^^^^^^^^ forbidden-text
        #!                  ^^^^^^^^^^^^^^^^^^ forbidden-text
        --- README.md
        multi_grep
        """,
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", ["blank-preamble"]),
        ("\ufeff \r\n\t", ["blank-preamble"]),
        ("Hello", []),
        ("Hello".encode("utf-16"), ["unreadable-file"]),
    ],
)
def test_a_preamble_that_changes_nothing(repo, content, expected):
    repo.lay_out(PACKAGE).write("config/prompt/preamble.md", content)
    assert [finding.rule for finding in repo.findings()] == expected


# Each answer was compared with `npm pack --dry-run`.
FILES = [
    (None, None),
    (["config"], None),
    (["./config/prompt/"], None),
    (["/config/*"], None),
    (["**/*.{md,jsonc}"], None),
    (["*"], None),
    ([], "`config/prompt`"),
    (["extensions"], "`config/prompt`"),
    (["prompt"], "`config/prompt`"),
    (["*.md", "*.jsonc"], "`config/prompt`"),
    (["config/**/*.md"], "`config/prompt/sections.jsonc`"),
    (["config", "!config/prompt/*.md"], "`config/prompt/preamble.md`"),
]


@pytest.mark.parametrize(("files", "left_out"), FILES)
def test_what_files_leaves_out(repo, files, left_out):
    repo.lay_out("--- config/prompt/preamble.md\nHello.\n--- config/prompt/sections.jsonc\n{}\n")
    repo.write("package.json", json.dumps({"pi": {}} | ({} if files is None else {"files": files})))
    findings = repo.findings()
    assert [finding.rule for finding in findings] == ["unpublished-prompt"] * bool(left_out)
    if left_out:
        assert f"leaves out {left_out}," in findings[0].message
        repo.fixed(findings[0].fixes[0])
        assert repo.findings() == []


def test_a_projects_own_prompt_folder_is_not_for_publishing(repo):
    repo.check('--- package.json\n{ "files": ["dist"] }\n--- .pi/config/prompt/preamble.md\nHello.\n')
