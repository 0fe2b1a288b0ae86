import json
import random
import re

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.gemini import host, imports
from agents_lsp.hosts.gemini.host import GEMINI
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import Why
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach


@pytest.fixture(autouse=True)
def git_root(repo):
    repo.write(".git/HEAD", "ref: refs/heads/main\n")


def load(repo, start=".", reach=Reach.SHARED):
    return GEMINI.load(repo.snapshot(reach), str(repo.path(start)))


def render(repo, start="."):
    return render_prompt(repo.snapshot(Reach.MACHINE), str(repo.path(start)), "gemini", RenderOptions())


def sent(repo, start="."):
    return [repo.snapshot().label(each.path) for each in load(repo, start, Reach.MACHINE).sources]


def configure(repo, folder=".", **context):
    repo.write(f"{folder}/.gemini/settings.json", json.dumps({"context": context}))


def fates(source):
    return [(each.skip and each.skip.why, each.is_replaced) for each in source.imports.values()]


def test_an_import_stands_in_the_place_of_its_ref(repo):
    entry = str(repo.write("GEMINI.md", "\ufeff@a.md one @a.md two @types/node\n"))
    target = str(repo.write("a.md", "\ufeffA\n"))
    prompt = render(repo)
    assert [(part.text, part.path, part.parent) for part in prompt.parts if part.kind and part.text] == [
        ("@a.md one ", entry, None),
        ("\ufeffA\n", target, entry),
        (" two ", entry, None),
    ]
    assert re.search(r"one <!--.*-->\n\ufeffA\n\n<!--.*--> two <!-- Cannot import: types/node", prompt.text)


def test_what_fails_is_replaced_unless_it_is_out_of_sight(repo):
    repo.lay_out("--- .gitignore\nmine.md\n--- d/\n--- out.md -> ../x.md")
    repo.write("GEMINI.md", "@no @d @../x.md @out.md @https://example.com/a @mine.md @~/a.md @1.md @a\0b")
    refused = [(why, True) for why in (Why.FOLDER, Why.OUTSIDE, Why.OUTSIDE, Why.NOT_RECOGNIZED)]
    assert fates(load(repo).sources[0]) == [
        (Why.MISSING, True),
        *refused,
        (Why.UNSEEN, False),
        (Why.MISSING, True),
    ]
    assert render(repo).text.count("Cannot import") == 7


def test_a_loop_repeats_the_entry_file_once(repo):
    repo.lay_out("--- GEMINI.md\n@a.md\n--- a.md\n@GEMINI.md\n")
    assert sent(repo) == ["GEMINI.md", "a.md", "GEMINI.md"]
    assert fates(load(repo).sources[-1]) == [(Why.CYCLE, False)]


def test_refs_stay_as_text_at_the_last_hop(repo):
    repo.lay_out("--- GEMINI.md\n@d1.md\n", *(f"--- d{n}.md\n@d{n + 1}.md\n" for n in range(1, 7)))
    assert [bool(source.unfollowed) for source in load(repo).sources] == [False] * 5 + [True]
    assert "@d6.md" in render(repo).text


def test_the_flat_format_sends_each_import_once_and_backwards(repo):
    configure(repo, importFormat="flat")
    repo.lay_out("--- GEMINI.md\n@a.md @b.md @c.md @no\n--- a.md\n--- b.md\n--- c.md\n@a.md\n")
    assert sent(repo) == ["GEMINI.md", "c.md", "a.md", "b.md"]
    assert fates(load(repo).sources[0])[::3] == [(Why.ALREADY_SENT, False), (Why.MISSING, False)]
    assert "@a.md @b.md @c.md @no" in render(repo).text


def test_the_flat_format_has_no_last_hop(repo):
    configure(repo, importFormat="flat")
    repo.lay_out("--- GEMINI.md\n@d0\n", *(f"--- d{n}\n@d{n + 1}\n" for n in range(1100)))
    assert len(load(repo).sources) == 1101


def test_a_secret_keeps_its_place(repo):
    repo.lay_out("--- GEMINI.md\nbefore @.env after\n--- .env\nTOKEN=1\n")
    prompt = render(repo)
    assert re.search("before.*withheld.*after", prompt.text, re.S)
    assert "TOKEN" not in prompt.text and not prompt.exact


@pytest.mark.parametrize(
    ("leaf", "fan", "limit"), [("x" * 100_000, 4, "64 MiB"), ("", 200, "50,000")], ids=["large", "many"]
)
def test_a_graph_that_explodes_is_refused(repo, leaf, fan, limit):
    repo.write("GEMINI.md", "@ok.md\n@d1.md\n" + "@d1.md\n" * (fan - 1))
    repo.write("ok.md", "fine")
    repo.write("d5.md", leaf)
    for n in range(1, 5):
        repo.write(f"d{n}.md", f"@d{n + 1}.md\n" * fan)
    assert any(each.rule == "unreadable-file" and limit in each.message for each in repo.findings())
    assert fates(load(repo).sources[0])[0] == (None, False)
    with pytest.raises(RefusalError, match=rf"GEMINI\.md:\d.*{limit}"):
        render(repo)


def test_entry_files_share_the_limit(repo, monkeypatch):
    monkeypatch.setattr(host, "PROMPT_BYTES", 1500)
    repo.lay_out("--- GEMINI.md\n@big.md\n--- s/GEMINI.md\n@../big.md\n").write("big.md", "x" * 1000)
    assert [skip.why for skip in load(repo, "s").all_skipped()] == [Why.LIMIT]


def test_the_start_folders_names_replace_the_users_and_add_to_the_default(repo):
    configure(repo, "~", fileName="U.md")
    repo.lay_out(
        "--- U.md\n--- A.md\n--- GEMINI.md\n--- d/B.md\n--- ~/.gemini/GEMINI.md\n--- ~/.gemini/Z.md\n"
    )
    assert sent(repo) == ["~/.gemini/GEMINI.md", "GEMINI.md", "U.md"]
    configure(repo, fileName=["Z.md", " A.md ", "d/B.md"])
    assert sent(repo) == ["~/.gemini/Z.md", "~/.gemini/GEMINI.md", "A.md", "GEMINI.md", "d/B.md"]


def test_a_name_from_the_roots_settings_is_judged_below_but_not_sent_there(repo):
    configure(repo, fileName="TEAM.md")
    below = repo.write("s/TEAM.md", "Install @types/node first.\n")
    assert [(each.rule, each.path) for each in repo.findings()] == [("accidental-ref", str(below))]
    assert render(repo, "s").text == ""
    assert [(skip.path, skip.why) for skip in render(repo).skipped] == [(str(below), Why.DEFERRED)]


def test_markers_bound_the_search_and_the_imports(repo):
    configure(repo, "s", memoryBoundaryMarkers=[])
    repo.lay_out("--- GEMINI.md\n--- a.md\n--- s/GEMINI.md\n@../a.md\n")
    (source,) = load(repo, "s").sources
    assert "only from inside `s`" in source.imports[0].skip.reason


def test_two_names_of_one_file_are_sent_once(repo):
    configure(repo, fileName="AGENTS.md")
    repo.lay_out("--- AGENTS.md\ntext\n--- GEMINI.md -> AGENTS.md")
    assert sent(repo) == ["AGENTS.md"]


def test_the_outer_path_to_a_file_wins_before_paths_are_sorted(repo):
    repo.lay_out("--- GEMINI.md\n--- A/GEMINI.md -> ../GEMINI.md\n--- A/B/GEMINI.md\n")
    assert sent(repo, "A/B") == ["A/B/GEMINI.md", "GEMINI.md"]


@pytest.mark.parametrize(
    ("settings", "is_read", "cause"),
    [
        ('// mine\r\n{"context": /* c */ {"fileName": "A.md"}}', True, None),
        ('\ufeff{"context": {"fileName": "A.md"}}', True, "byte order mark"),
        ('{"context": {"fileName": ["A.md",]}}', True, "trailing commas"),
        ('{"context":\n{"fileName" "A.md"}}', False, "on line 2"),
        ('{"context": {"fileName": ["A.md", 7]}}', False, "`context.fileName`"),
        ("[]", False, "an object"),
        ('{"context": 7}', False, None),
    ],
)
def test_settings_as_people_save_them(repo, settings, is_read, cause):
    repo.write(".gemini/settings.json", settings)
    repo.write("A.md", "text")
    assert sent(repo) == ["A.md"] * is_read
    assert [cause in doubt for doubt in render(repo).inexact_reasons] == [True] * bool(cause)


def test_backticks_pair_as_a_backtracking_search_would():
    pick = random.Random(7)
    for _ in range(2000):
        text = "".join(pick.choices(["`", "``", "`````", " @a ", "\n"], k=pick.randrange(14)))
        bare = re.sub(r"(`+).*?\1", lambda match: "x" * len(match[0]), text, flags=re.S)
        assert [span.start for span in imports.scan(text)] == [at for at, c in enumerate(bare) if c == "@"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("**@a.md**", "follows `*`"),
        ("\xa0@a.md", "U+00A0"),
        ("@~/a.md", "`~`"),
        ('@"a b.md"', "quoted"),
        ("@文档.md", "not with `文`"),
        ("`\n\n@a.md\n`", "lines 1 and 4"),
        ("@a.md", "byte order mark"),
    ],
)
def test_why_a_ref_is_not_taken(text, reason):
    assert reason in GEMINI.why_not_taken(text, Span(text.index("@"), len(text)))


def test_a_line_is_tried_from_the_folder_of_its_file(repo):
    repo.lay_out("--- GEMINI.md\n@d/a.md\n--- d/a.md\n--- d/b.md\n")
    found = load(repo)
    tried = GEMINI.try_line(found, found.sources[1], "@b.md @b.md. (@b.md)")
    assert [each.files for each in tried] == [(str(repo.path("d/b.md")),), ()]
