import pytest

from agents_lsp.workspace.config import config_for


def test_each_file_uses_the_nearest_config(repo):
    repo.check("""
        --- .agents-lsp.toml
        include = ["prompts/*.{md,txt}"]
        exclude = ["vendor/**", "./old"]
        rules = { missing-ref = "warning", broken-link = "off" }
        ignore = { "templates/**" = ["missing-ref"] }
        --- AGENTS.md
        @gone.md [a](gone.md)
        #!< missing-ref warning
        --- prompts/a.txt
        @gone.md
        #!< missing-ref
        --- prompts/deep/a.md
        @gone.md
        --- vendor/AGENTS.md
        @gone.md
        --- vendor/x/.agents-lsp.toml
        not toml
        --- old/AGENTS.md
        @gone.md
        --- templates/a/AGENTS.md
        @gone.md
        --- own/.agents-lsp.toml
        --- own/deep/AGENTS.md
        @gone.md
        #!< missing-ref error
    """)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('# hosts\nhost = ["pi"]', 2, "`host` is not a known key; did you mean `hosts`?"),
        ('hosts = [\n  "pi",\n  "acme",\n]', 3, "cannot be `acme`"),
        ('hosts = "pi"', 1, "must be a list"),
        ('[rules]\nbroken-link = "off"\nmissing-refs = "off"', 3, "did you mean `missing-ref`?"),
        ('[pi]\n\nrefs = "none"', 3, "`all`, `markdown` or `off`"),
        ("[budget]\nmax_tokens = 5\n[map]\nmax_tokens = true", 4, "whole number"),
        ("map.percent = 101", 1, "at most 100"),
        ("map.percent = nan", 1, "at least 0"),
        ('[ignore]\n"a/**" = ["nope"]', 2, "`agents-lsp rules`"),
        ('hosts = ["pi"]\nexclude = [a]', 2, "not valid TOML"),
        ("a = " + "[" * 5000, 1, "not valid TOML"),
    ],
    ids=range(11),
)
def test_a_wrong_key_or_value_is_named_with_its_line(repo, text, line, words):
    repo.write(".agents-lsp.toml", text)
    snap = repo.snapshot()
    [problem] = config_for(snap, snap.root).problems
    assert words in problem.message
    assert snap.lines(problem.path).line_of(problem.span.start) + 1 == line


def test_a_config_as_windows_saves_it(repo):
    repo.write(".agents-lsp.toml", "\ufeffhosts = [\"pi\",]\r\nexclude = ['文档\\old']\r\n")
    config = config_for(repo.snapshot(), str(repo.root))
    assert config.hosts == ("pi",)
    assert config.excludes(str(repo.path("文档/old/AGENTS.md")))
