"""Time the language server under a load against itself without that load, and print the ratios.

usage: typing_load.py [refs | skills | documents | churn | kinds]...

It writes its own repositories into a temporary folder. Exits with 1 if a goal is missed.
"""

import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import make_monorepo
import server
from server import (
    EMPTY,
    HOVER_GOAL,
    KEYSTROKE_GOAL,
    OURS,
    START_GOAL,
    compare,
    hover_on_a_ref,
    time_starts,
    type_a_name,
    verdict,
)
from server_client import Editor

BROKEN_GOAL, BURST_GOAL, NO_GROWTH_GOAL, CHURN_GOAL, LENS_GOAL = 3, 5, 1.5, 2, 3
REFS, BURST, DOCUMENTS, DELETIONS = 50, 20, 200, 4
CHURN_SECONDS, STARVED_SECONDS = 0.1, 30
BODY = "- Draft: @docs/gone.md\n" + "".join(f"- Topic 0-{n}: @docs/topic{n}.md\n" for n in range(1, 10))
HEAD = "---\nname: {0}\ndescription: Use for the task {0}\n---\n"
# Only the first scan can tell that the command names a package, and no missing file.
OTHERS = {"CLAUDE.md": "@AGENTS.md\n", "packages/g9/package.json": '{"name": "@docs/kit.js"}'}
KINDS = {
    "skill": (".claude/skills/go/SKILL.md", HEAD.format("go") + BODY),
    "command": (".claude/commands/ship.md", "---\ndescription: Ship it\n---\nUse @docs/kit.js\n" + BODY),
    "scoped rule": (".claude/rules/src.md", '---\npaths: ["src/**"]\n---\n' + BODY.replace("@", "@../../")),
    "settings file": (".claude/settings.json", '{"claudeMdExcludes": 0}\n'),
}
in_turns = partial(server.in_turns, rounds=25)


def main(names: list[str]) -> int:
    measures = {each.__name__: each for each in (refs, skills, documents, churn, kinds)}
    if not measures.keys() >= set(names):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as base:
        met = [each for name in names or measures for each in measures[name](Path(base).resolve())]
    return not all(met)


def refs(base: Path) -> Iterator[bool]:
    def project(siblings: int, name: str) -> Editor:
        files = {f"docs/topic-{n}.md": f"Topic {n}\n" for n in range(siblings)}
        files["AGENTS.md"] = "".join(f"- See @docs/{name}-{n}.md\n" for n in range(REFS))
        return opened(write(base / f"{name}-{siblings}", files), "AGENTS.md")

    print(f"A keystroke in a file with {REFS} broken refs beside 1,000 files")
    with project(1000, "gone") as broken, project(1000, "topic") as sound, project(10, "gone") as few:
        if (len(broken.first_diagnostics), len(few.first_diagnostics)) != (REFS, REFS):
            sys.exit("The broken refs were not reported, so their time means nothing.")
        yield compare("broken refs", BROKEN_GOAL, *in_turns(type_a_word, broken, sound), "none broken")
        yield compare("sibling files", NO_GROWTH_GOAL, *in_turns(type_a_word, broken, few), "10 files")

        def type_ahead(editor: Editor, number: int) -> None:
            editor.edit(*(f"{editor.text}{number} {n}" for n in range(BURST if editor is broken else 1)))

        with project(1001, "gone") as single:
            yield compare(f"{BURST} at once", BURST_GOAL, *in_turns(type_ahead, broken, single), "one")


def skills(base: Path) -> Iterator[bool]:
    def project(number: int) -> Editor:
        files = {f".claude/skills/s{n}/SKILL.md": HEAD.format(f"s{n}") + BODY for n in range(number)}
        files |= {f"docs/topic{n}.md": "Be brief.\n" for n in range(10)} | {"CLAUDE.md": BODY}
        return opened(write(base / f"skills-{number}", files), ".claude/skills/s1/SKILL.md")

    def time_lenses(editor: Editor) -> float:
        began = time.perf_counter()
        if not editor.lenses():
            sys.exit("There was no code lens, so its time means nothing.")
        return time.perf_counter() - began

    print("Among 3,000 skills")
    with project(3000) as many, project(10) as few:
        yield compare("typing in a skill", NO_GROWTH_GOAL, *in_turns(type_a_name, many, few), "10 skills")
        for editor, number in ((many, 3000), (few, 10)):
            editor.open(base / f"skills-{number}/CLAUDE.md")
            editor.settle()
        yield compare("typing elsewhere", NO_GROWTH_GOAL, *in_turns(type_a_name, many, few), "10 skills")
        many.settle()
        # It gives the size of a prompt that lists them all.
        time_lenses(many)
        rounds = []
        for number in range(3):
            type_a_word(many, number)
            edited = time_lenses(many)
            many.settle()
            rounds.append((edited, time_lenses(many)))
        edited, unedited = map(statistics.median, zip(*rounds, strict=True))
        yield compare("lens after an edit", LENS_GOAL, edited, unedited, "no edit")


def documents(base: Path) -> Iterator[bool]:
    print(f"With {DOCUMENTS} open documents, scale 1")
    root = monorepo(base, 1)
    files = sorted(root.glob("packages/*/*/AGENTS.md"))
    with opened(root, "AGENTS.md") as many, opened(root, "AGENTS.md") as few:
        for file in files[-DOCUMENTS:]:
            many.open(file)
        many.settle()
        times = in_turns(lambda editor, number: editor.open(files[number]), many, few)
        yield compare("opening one more", NO_GROWTH_GOAL, *times, "the first")
        with opened(root, files[0]) as one:
            many.open(files[0])
            yield compare("keystroke", NO_GROWTH_GOAL, *in_turns(type_a_name, many, one), "one open")


def churn(base: Path) -> Iterator[bool]:
    def time_to_tell(editor: Editor) -> float:
        """Delete a ref's target, and put it back."""
        target, times = root / "packages/g0/p11/docs/topic1.md", []
        for number in range(2 * DELETIONS):
            time.sleep(0.37)
            began = time.perf_counter()
            target.write_text("Back\n") if number % 2 else target.unlink()
            if len(editor.diagnostics()) != 1 - number % 2:
                sys.exit("The diagnostics did not follow the disk, so their time means nothing.")
            times.append(time.perf_counter() - began)
        return statistics.median(times)

    print("From a deleted file to its diagnostic while a new file comes every 100 ms, scale 10")
    root = monorepo(base, 10)
    with opened(root, "packages/g0/p11/AGENTS.md") as editor:
        quiet = time_to_tell(editor)
        with churning(root / "packages/g1/p21/src"):
            yield compare("churn", CHURN_GOAL, time_to_tell(editor), quiet, "none")


def kinds(base: Path) -> Iterator[bool]:
    """The goals of server.py, with another kind of file open."""
    root = write(monorepo(base, 10), dict(KINDS.values()) | OTHERS)
    with opened(root, "CLAUDE.md") as ours, opened(root, "CLAUDE.md", EMPTY) as empty:
        for kind, (name, _) in KINDS.items():
            print(f"An open {kind}, scale 10")
            opener = partial(Editor, root=root, file=root / name, home=str(base / "home"))
            yield compare("first diagnostics", START_GOAL, *time_starts(opener))
            ours.open(root / name)
            empty.open(root / name)
            with opener(OURS) as fresh:
                early = fresh.first_diagnostics
            if not early:
                sys.exit("The first diagnostics were empty, so their time means nothing.")
            wrong = sum(each not in ours.first_diagnostics for each in early)
            yield verdict(f"{'overturned later':18}{wrong:8} of {len(early)}", wrong, 0)
            is_text = name.endswith(".md")
            ours.settle()
            yield compare(
                "keystroke", KEYSTROKE_GOAL, *in_turns(type_a_name if is_text else pad, ours, empty)
            )
            ours.settle()
            if is_text:
                yield compare("hover", HOVER_GOAL, *in_turns(hover_on_a_ref, ours, empty))


def type_a_word(editor: Editor, number: int) -> None:
    editor.edit(f"{editor.text}Word {number}\n")


def pad(editor: Editor, number: int) -> None:
    """Each edit moves the finding."""
    editor.edit(" " * (1 + number) + editor.text)


def opened(root: Path, name: str | Path, command: list[str] = OURS) -> Editor:
    editor = Editor(command, root, root / name, str(root.with_name("home")))
    editor.settle()
    return editor


def write(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    return root


@cache
def monorepo(base: Path, scale: int) -> Path:
    """That of make_monorepo.py with one source file a package, which is much quicker to write."""
    root, make_monorepo.SOURCES = base / f"scale-{scale}", 1
    for package in range(make_monorepo.PACKAGES * scale):
        folder = root / f"packages/g{package // 20}/p{package}" if package else root
        make_monorepo.write_package(folder, package)
    return write(root, {})


@contextmanager
def churning(folder: Path) -> Iterator[None]:
    """It ends by itself in the end, or a starved server would be waited for for ever."""

    def run() -> None:
        for number in range(int(STARVED_SECONDS / CHURN_SECONDS)):
            (folder / f"built{number}.js").write_text("")
            if is_over.wait(CHURN_SECONDS):
                return
        ran_out.append(True)

    is_over, ran_out = threading.Event(), list[bool]()
    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
    if ran_out:
        sys.exit("The diagnostics were starved.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
