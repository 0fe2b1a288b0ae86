import asyncio
import shlex

from systems import needs_scripts

pytestmark = needs_scripts


async def test_the_server_answers_while_pi_is_being_asked(repo, start, monkeypatch):
    asked, release = repo.home / "asked", repo.home / "release"
    script = f": > {shlex.quote(str(asked))}; until [ -e {shlex.quote(str(release))} ]; do sleep 0.05; done"
    pi = repo.write("../bin/pi", f"#!/bin/sh\n{script}\n")
    pi.chmod(0o755)
    environ = repo.environ()
    monkeypatch.setattr(repo, "environ", lambda: {**environ, "PATH": f"{pi.parent}:{environ['PATH']}"})
    repo.lay_out("--- AGENTS.md\n@docs/a.md\n--- docs/a.md\nSaved.\n")
    editor = await start()
    arguments = {"uri": editor.uri("."), "host": "pi"}
    renders = [asyncio.ensure_future(editor.execute("agentsLsp.renderPrompt", arguments)) for _ in range(40)]
    try:
        while not asked.exists():
            assert not renders[0].done()
            await asyncio.sleep(0.01)
        editor.open("AGENTS.md", "@docs/a.md @docs/gone.md\n")
        await editor.shows("AGENTS.md", "missing-ref")
        assert "Saved." in await editor.hover_text("AGENTS.md", 0, 3)
        assert not any(render.done() for render in renders)
    finally:
        release.touch()
    assert all("gave no answer" in str(prompt["notes"]) for prompt in await asyncio.gather(*renders))
