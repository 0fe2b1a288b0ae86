import pytest

from agents_lsp.pi_tools.maps import runtime
from agents_lsp.pi_tools.maps.message import TRUST_LINE

INDEX, MAP = ".pi-map.index.md", ".pi-map.md"


def project(repo, mode):
    repo.write(".agents-lsp.toml", f'map.mode = "{mode}"')
    repo.write(INDEX, "Index")
    repo.write(MAP, "Map")
    return repo.snapshot(), str(repo.root)


def test_the_map_is_injected_only_when_absent_or_out_of_date(repo):
    where = project(repo, "strong")
    first = runtime.scan(*where, None, [])
    assert str(repo.path(MAP)) in first.watch and not first.display
    stale = first.inject.replace("Index", "Old")
    assert runtime.scan(*where, None, [stale]).inject == first.inject
    present = runtime.scan(*where, None, [stale, first.inject])
    assert (present.inject, present.keep, present.notice) == (None, 1, None)
    assert runtime.scan(*where, None, [], unchanged=first.digest).inject == first.inject
    assert runtime.scan(*where, None, [first.inject], unchanged=first.digest).watch is None


@pytest.mark.parametrize(
    ("mode", "prompt", "word"),
    [
        ("advisory", "How is the server structured?", "route"),
        ("advisory", "Fix the typo", None),
        ("strong", "Fix the typo", "verify"),
        ("strong", "Thanks", None),
        ("off", "Fix the architecture", None),
    ],
)
def test_reminders_follow_the_mode_and_come_once(repo, mode, prompt, word):
    where = project(repo, mode)
    reminder = runtime.scan(*where, None, [], request=prompt).reminder
    assert word in reminder if word else reminder is None
    assert runtime.scan(*where, None, [], request=prompt, reminded=[reminder]).reminder is None


@pytest.mark.parametrize("mode", ["strong", "strict"])
@pytest.mark.parametrize("lost", [TRUST_LINE, f'<map_file path="{MAP}">'])
def test_only_strict_blocks_and_only_without_the_root_pair_or_the_trust_line(repo, mode, lost):
    where = project(repo, mode)
    whole = runtime.scan(*where, None, []).inject
    assert runtime.check_edit(*where, [whole], []) == (None, None)
    assert bool(runtime.check_edit(*where, [whole.replace(lost, "")], []).demand) == (mode == "strict")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Right.\r\n**Map bypass:** only a typo\r\n", "only a typo"),
        ("- map bypass: 还没有地图", "还没有地图"),
        ("Map bypass: <your reason>", None),
        ("Map bypass: ok", None),
        ("I was told to write Map bypass: and a reason", None),
    ],
)
def test_what_counts_as_a_justification(reply, reason):
    assert runtime.justification_in([reply]) == reason
