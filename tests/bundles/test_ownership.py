import json

import pytest

from agents_lsp.pi_tools.source.effects import Kind, effects_of

OWNER = """
--- config/prompt/preamble.md
Be brief.
--- system-prompt.ts
export default (pi) => pi.on("before_agent_start", (event) => ({ systemPrompt: event.systemPrompt }));
"""
ORDER = '--- config/prompt/sections.jsonc\n{ "order": ["tools", "memory"] }\n'
HELPERS = """
--- lib.ts
export const HOOK = "before_agent_start", NAME = "policy";
export function rewrite(event) { return { systemPrompt: event.systemPrompt + "!" }; }
export const guard = (run) => async (...all) => { try { return await run(...all); } catch {} };
export function listen(pi, name, run) { pi.on(name, (event) => run(event)); }
export function put(options, name, text) { options.sections[name] = text; }
export const note = (text) => ({ role: "user", content: text });
export function remind(list) { list.push(note("Hi")); }
export class Writer { start(event) { return this.build(event); } build(e) { return { systemPrompt: "x" }; } }
"""
OWNERSHIP = ("prompt-owner", "owner-not-last", "context-injection", "unguarded-extension", "unlisted-section")


def manifest(*entries):
    return "--- package.json\n" + json.dumps({"pi": {"extensions": entries}}) + "\n"


BUNDLE = manifest("./other.ts", "./system-prompt.ts") + OWNER


def effects(repo, body):
    repo.lay_out(HELPERS)
    imports = (
        'import { HOOK, NAME, rewrite, guard, listen, put, note, remind, Writer } from "./lib.js";\n'
        'import * as lib from "./lib";\nimport { foreign } from "some-package";\n'
    )
    path = repo.write("other.ts", f"{imports}export default function (pi) {{\n{body}\n}}\n")
    return effects_of(repo.snapshot(), str(path))


def start(body):
    return f'pi.on("before_agent_start", async (event, ctx) => {{ {body} }});'


def context(body):
    return f'pi.on("context", async (event, ctx) => {{ {body} }});'


def ownership(repo):
    return [finding for finding in repo.findings() if finding.rule in OWNERSHIP]


@pytest.mark.parametrize(
    "body",
    [
        start('const systemPrompt = "x"; return { systemPrompt };'),
        start('return ctx.on ? { "systemPrompt": "x" } as Result : undefined;'),
        start('return { message, ...(ctx.on && { systemPrompt: "x" }) };'),
        start('let result; if (ctx.on) result = { systemPrompt: "x" }; return result;'),
        start('const result: Result = {}; result.systemPrompt = "x"; return result;'),
        start('return Object.assign({}, { systemPrompt: "x" });'),
        start("return foreign().then((text) => ({ systemPrompt: text }));"),
        start("return await rewrite(event);"),
        start("return { ...event };"),
        "pi.on(HOOK, rewrite);",
        "pi.on(lib.HOOK, lib.rewrite);",
        "pi.on(HOOK, guard(rewrite));",
        "pi.on(HOOK, foreign(rewrite));",
        'listen(pi, "before_agent_start", rewrite); listen(pi, "input", () => ({ systemPrompt: "x" }));',
        "const writer = new Writer(); pi.on(HOOK, writer.start.bind(writer));",
        '(pi as any).on(HOOK, handle); function handle() { return { systemPrompt: "x" }; }',
    ],
)
def test_a_returned_prompt_is_found(repo, body):
    assert [each.kind for each in effects(repo, body)].count(Kind.RETURNS_PROMPT) == 1


@pytest.mark.parametrize(
    "body",
    [
        start('event.systemPromptOptions.forceSystemPrompt = "x";'),
        start('const { systemPromptOptions: o } = event; o["forceSystemPrompt"] ??= "x";'),
        start('Object.assign(event.systemPromptOptions, { forceSystemPrompt: "x" });'),
    ],
)
def test_a_forced_prompt_is_found(repo, body):
    assert [each.kind for each in effects(repo, body)] == [Kind.FORCES_PROMPT]


@pytest.mark.parametrize(
    "body",
    [
        start("console.log(event.systemPrompt, event.systemPromptOptions.forceSystemPrompt);"),
        start("await foreign({ systemPrompt: event.systemPrompt });"),
        start('const make = () => { return { systemPrompt: "x" }; }; foreign(make());'),
        start('return { message: { details: { systemPrompt: "x" } } };'),
        start("return ctx.on ? { systemPrompt: undefined } : void 0;"),
        start('const sections = {}; sections.policy = "x"; // return { systemPrompt: "x" }\n'),
        start('const mine = {}; mine.forceSystemPrompt = "x";'),
        start('const copy = { ...event.systemPromptOptions.sections }; copy.policy = "x";'),
        context(
            "const all = []; event.messages.forEach((m, i, o) => all.push(o[i])); return { messages: all };"
        ),
        context("const { messages } = event; return { messages: [messages.find(Boolean), ...messages] };"),
        context("const by = new Map(); return { messages: [...event.messages.slice(1), ...by.values()] };"),
        context("return { messages: event.messages.map((m) => ({ ...m, content: [...m.content, {}] })) };"),
        'pi.on("input", rewrite); pi.events.on(HOOK, rewrite);',
        'pi.on("before_provider_request", (event) => { console.log(event.payload); });',
        'pi.on("resources_discover", () => ({ themePaths: ["a"] }));',
        context("return { messages: event.messages.filter((m) => m.role !== 'custom') };"),
        context("return { messages: event.messages.map((m) => ({ role: 'user', content: 'x' })) };"),
        context("const all = event.messages; return { messages: [all[0], ...all.slice(-5)] };"),
        context("const all = event.messages; return { messages: [...all.slice(0, -1), { ...all.at(-1) }] };"),
        context("const out = []; for (const m of event.messages) out.push(m); return { messages: out };"),
        context("const o = []; event.messages.forEach((m) => o.push({ ...m })); return { messages: o };"),
        context("return { messages: event.messages.flatMap((m) => (m.old ? [] : [m])) };"),
        context("return { messages: event.messages.reduce((all, m) => [...all, m], []) };"),
        context("const kept = foreign(event.messages); event.messages.splice(0, 99, ...kept);"),
        context("const log = []; log.push(note('x')); return { messages: event.messages };"),
        context("foreign([...event.messages, note('x')]);"),
        context("for (const m of event.messages) m.content.push({ type: 'text' });"),
    ],
)
def test_what_leaves_the_prompt_alone_has_no_effect(repo, body):
    assert effects(repo, body) == ()


@pytest.mark.parametrize(
    "body",
    [
        "return { messages: [...event.messages, { role: 'user', content: 'x' }] };",
        "return { messages: [note(`${event.messages.length}`), ...event.messages] };",
        "return { messages: event.messages.concat(note('x')) };",
        "return { messages: event.messages.concat([note('x')]) };",
        "return { messages: [...event.messages.filter(Boolean), ...foreign(ctx.cwd)] };",
        "return { messages: [...event.messages, ...['a'].map((text) => note(text))] };",
        "return { messages: event.messages.flatMap((m) => [m, note('x')]) };",
        "event.messages.push(note('x'));",
        "const { messages } = event; messages.splice(1, 0, foreign());",
        "const messages = [...event.messages]; messages.unshift(note('x')); return { messages };",
        "const messages = event.messages.slice(); remind(messages); return { messages };",
        "let all = event.messages; if (ctx.on) all = [...all, note('x')]; return { messages: all };",
    ],
)
def test_added_messages_are_found(repo, body):
    assert [each.kind for each in effects(repo, context(body))] == [Kind.ADDS_MESSAGES]


@pytest.mark.parametrize(
    ("body", "text", "is_certain"),
    [
        ('event.systemPromptOptions.sections.policy = "a" + "b";', "ab", True),
        ('if (ctx.on) event.systemPromptOptions.sections["policy"] = "a";', "a", False),
        ('if (ctx.on) return; event.systemPromptOptions.sections[NAME] = "a";', "a", False),
        ("const { sections } = event.systemPromptOptions; sections.policy = foreign();", None, True),
        ('event.systemPromptOptions.sections.policy += "a";', None, True),
        ('Object.assign(event.systemPromptOptions.sections, { [NAME]: "a" });', "a", True),
        ('const o = event.systemPromptOptions; o.sections = { ...o.sections, policy: "a" };', "a", True),
        ('put(event.systemPromptOptions, "policy", "a");', "a", False),
        ('for (const name of [NAME]) event.systemPromptOptions.sections[name] = "a";', "a", False),
    ],
)
def test_a_section_is_read(repo, body, text, is_certain):
    (effect,) = effects(repo, start(body))
    assert (effect.kind, *effect[2:]) == (Kind.WRITES_SECTION, "policy", text, is_certain)


@pytest.mark.parametrize(
    ("body", "means"),
    [
        (start('event.systemPromptOptions.promptGuidelines.push("x");'), "promptGuidelines"),
        (start('event.systemPromptOptions.appendSystemPrompt += "x";'), "appendSystemPrompt"),
        (start("delete event.systemPromptOptions.sections.policy;"), "sections"),
        (start('event.systemPromptOptions.sections[ctx.name] = "x";'), "sections"),
        (start("foreign(event.systemPromptOptions);"), "systemPromptOptions"),
        (start("return foreign();"), "before_agent_start"),
        ("pi.on(HOOK, foreign);", "before_agent_start"),
        ("pi.on(foreign(), rewrite);", "a hook"),
        ('pi.on("context_with_system", () => ({ messages: [] }));', "context_with_system"),
        ('pi.on("before_provider_request", (e) => { e.payload.system = ""; });', "before_provider_request"),
        ('pi.on("resources_discover", () => ({ skillPaths: ["a"] }));', "resources_discover"),
        ("pi.setActiveTools([]);", "setActiveTools"),
    ],
)
def test_what_cannot_be_read_is_noted(repo, body, means):
    assert {(each.kind, each.name) for each in effects(repo, body)} == {(Kind.UNREAD, means)}


def test_code_that_runs_in_circles_ends(repo):
    body = "const a = { ...b }, b = { ...a }; const f = (x) => g(f(x), f([x])), g = (x) => f(x);"
    found = effects(repo, body + start("f(event); return { ...a, ...f(event), systemPrompt: 'x' };"))
    assert Kind.RETURNS_PROMPT in [each.kind for each in found]


def test_each_fault_is_marked_where_it_stands(repo):
    findings = repo.check(
        BUNDLE,
        ORDER,
        """
        --- other.ts
        export default function (pi) {
          pi.on("before_agent_start", (event) => {
            const { sections } = event.systemPromptOptions;
            sections.memory = "Listed.";
            sections.memroy = "Not listed.";
        #!           ^^^^^^ unlisted-section warning
            // agents-lsp: ignore prompt-owner
            event.systemPromptOptions.forceSystemPrompt = "x";
            return { systemPrompt: "é" };
        #!           ^^^^^^^^^^^^ prompt-owner error
          });
          pi.on("context", ({ messages }) => { messages.push({ role: "user" }); });
        #!                                              ^^^^ context-injection warning
        }
        """,
    )
    assert "the prompt's owner is `system-prompt.ts`" in findings[1].message


def test_a_bundle_without_an_owner_is_not_checked(repo):
    repo.lay_out(manifest("./other.ts", "./node_modules/x/index.ts"), ORDER)
    body = start('event.systemPromptOptions.sections.a = "x"; return { systemPrompt: "x" };')
    assert len(effects(repo, body + context("event.messages.push({});"))) == 3
    assert ownership(repo) == []


@pytest.mark.parametrize(
    ("other", "count"),
    [
        ("export default () => {};", 0),
        ('import { NAME } from "./shared"; export default () => NAME;', 0),
        ('import { NAME } from "./system-prompt"; export default () => NAME;', 0),
        ('import { install as run } from "./shared"; export default (pi) => run(pi);', 1),
        ('import { install } from "./shared"; export default install;', 1),
        ('export { install as default } from "./shared";', 1),
        ('export { default } from "./system-prompt";', 1),
    ],
)
def test_a_helper_belongs_to_those_that_use_it(repo, other, count):
    repo.lay_out(
        BUNDLE,
        f"""
        --- system-prompt.ts
        import {{ install }} from "./shared";
        export const NAME = "x";
        export default function (pi) {{ install(pi); }}
        --- shared.ts
        export const NAME = "x";
        export function install(pi) {{ {start("return { systemPrompt: NAME };")} }}
        --- other.ts
        {other}
        """,
    )
    assert [each.rule for each in ownership(repo)] == ["prompt-owner"] * count


def test_an_owner_that_names_no_extension_is_reported(repo):
    repo.lay_out(BUNDLE, '--- other.ts\n--- .agents-lsp.toml\n[pi]\nowner = "othre.ts"\n')
    (finding,) = ownership(repo)
    assert finding.path.endswith(".agents-lsp.toml")
    assert finding.remedy == "Change it to `other.ts`."


def test_the_fix_moves_the_owner_to_the_end(repo):
    repo.lay_out(manifest("./system-prompt.ts", "./a.ts", "./b.ts"), OWNER, "--- a.ts\n--- b.ts\n")
    (finding,) = ownership(repo)
    assert finding.rule == "owner-not-last"
    assert '["./a.ts", "./b.ts", "./system-prompt.ts"]' in repo.fixed(finding.fixes[0])
    assert ownership(repo) == []


def test_the_owner_loads_at_its_first_mention(repo):
    repo.lay_out(manifest("./*.ts", "./system-prompt.ts"), OWNER, "--- tools.ts\n")
    (finding,) = ownership(repo)
    assert "part of `./*.ts`" in finding.remedy
    repo.lay_out(manifest("./*.ts", "./gone.ts", "!tools.ts"))
    assert ownership(repo) == []


def test_only_a_package_without_a_wrapper_is_unguarded(repo):
    repo.lay_out(
        manifest("./node_modules/a/index.ts", "./other.ts", "./system-prompt.ts"),
        OWNER,
        '--- other.ts\nimport b from "./node_modules/b/index.ts";\nexport default (pi) => b(pi);\n',
        f"--- node_modules/b/index.ts\nexport default (pi) => {start('return { systemPrompt: 1 };')}\n",
        '--- .pi/settings.json\n{ "packages": ["npm:c", { "source": "npm:d", "extensions": [] }] }\n',
    )
    found = [(each.rule, repo.snapshot().read(each.path).text[slice(*each.span)]) for each in ownership(repo)]
    assert found == [
        ("unguarded-extension", '"npm:c"'),
        ("unguarded-extension", '"./node_modules/a/index.ts"'),
    ]


@pytest.mark.parametrize(
    ("sections", "count"), [("{}", 0), ('{ "order": ["tools" "policy"', 0), ('{ "order": ["tools", ', 1)]
)
def test_a_section_is_unlisted_only_for_certain(repo, sections, count):
    repo.lay_out(BUNDLE).write("config/prompt/sections.jsonc", sections)
    effects(repo, start('event.systemPromptOptions.sections.policy = "x";'))
    assert len(ownership(repo)) == count


def test_half_typed_code_adds_nothing(repo):
    repo.lay_out(BUNDLE, ORDER)
    faulty = f"export const a = (pi) => {{ {start('return { systemPrompt: 1 };')} }};\n"
    typed = "export default (pi) => {{ {} {} }}".format(
        start("event.systemPromptOptions.sections.memory = foreign({ systemPrompt: 1 });"),
        context("return { messages: [...event.messages.filter((m) => m.keep)] };"),
    )
    for end in range(len(typed)):
        repo.write("other.ts", faulty + typed[:end])
        assert [each.rule for each in ownership(repo)] == ["prompt-owner"], typed[:end]


@pytest.mark.parametrize(
    "typed", ["pi.on(", "const a = {", 'pi.on("context", (e) => { return { messages: [', "foo."]
)
def test_a_finding_outlives_half_typed_code_after_it(repo, typed):
    repo.lay_out(BUNDLE)
    effects(repo, f"{start('return { systemPrompt: 1 };')}\n{typed}")
    assert [each.rule for each in ownership(repo)] == ["prompt-owner"]
