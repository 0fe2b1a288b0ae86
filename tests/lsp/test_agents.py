"""What the server does for a coding agent that is its client."""

from lsprotocol import types

from lsp.test_disk_changes import WITHOUT_WATCHER

AGENT = {"agent": True}
BROKEN = "Read @docs/gone.md\n"


async def test_a_file_that_an_agent_mends_in_its_shell_is_judged_as_it_is_on_disk(repo, start):
    repo.write("CLAUDE.md", BROKEN)
    agent = await start(options=AGENT)
    agent.open("CLAUDE.md")
    await agent.shows("CLAUDE.md", "missing-ref")
    repo.write("CLAUDE.md", "Read nothing.\n")
    await agent.shows("CLAUDE.md")


async def test_an_agents_edit_is_read_before_any_watcher_reports_it(repo, start):
    repo.write("CLAUDE.md", "Read nothing.\n")
    agent = await start(options=AGENT, command=WITHOUT_WATCHER)
    agent.open("CLAUDE.md")
    await agent.shows("CLAUDE.md")
    repo.write("CLAUDE.md", BROKEN)
    agent.type("CLAUDE.md", BROKEN)
    await agent.shows("CLAUDE.md", "missing-ref")


async def test_each_edit_of_an_ordinary_file_is_answered_since_an_agent_waits(repo, start):
    repo.write("README.md", "One\n")
    agent = await start(options=AGENT)
    agent.open("README.md")
    await agent.shows("README.md")
    agent.client.diagnostics.clear()
    repo.write("README.md", "Two\n")
    agent.type("README.md", "Two\n")
    await agent.shows("README.md")


async def test_a_message_tells_an_agent_which_of_the_files_with_that_name_is_meant(repo, start):
    repo.write("CLAUDE.md", BROKEN)
    repo.write("app/CLAUDE.md", BROKEN)
    agent = await start(options=AGENT)
    [top], [nested] = [await agent.shows(name, "missing-ref") for name in ("CLAUDE.md", "app/CLAUDE.md")]
    assert top.message.startswith("`docs/gone.md`")
    assert nested.message.startswith("app/CLAUDE.md: `docs/gone.md`")


async def test_a_client_that_shows_only_errors_gets_the_warnings_of_its_open_files_as_errors(repo, start):
    for name in ("CLAUDE.md", "app/CLAUDE.md"):
        repo.write(name, "```\nnever closed\n")
    agent = await start(options=AGENT | {"showsOnlyErrors": True})
    agent.open("CLAUDE.md")
    [unopened] = await agent.shows("app/CLAUDE.md", "unclosed-fence")
    assert unopened.severity == types.DiagnosticSeverity.Warning
    await agent.until(
        lambda: [each.severity for each in agent.diagnostics[repo.path("CLAUDE.md")]],
        [types.DiagnosticSeverity.Error],
    )


async def test_a_file_that_an_agent_writes_into_new_folders_is_found_without_a_watcher(repo, start):
    repo.write("CLAUDE.md", BROKEN)
    agent = await start(options=AGENT, command=WITHOUT_WATCHER)
    await agent.shows("CLAUDE.md", "missing-ref")
    repo.write("app/web/CLAUDE.md", BROKEN)
    agent.open("app/web/CLAUDE.md")
    await agent.shows("app/web/CLAUDE.md", "missing-ref")
