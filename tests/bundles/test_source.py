import pytest

from agents_lsp.hosts.pi.source.extension import read_extension

PI = '"@earendil-works/pi-coding-agent"'


def read(repo, body, top="", files=""):
    repo.lay_out(files).write("main.ts", f"{top}\nexport default async function (pi) {{\n{body}\n}}\n")
    return read_extension(repo.snapshot(), str(repo.path("main.ts")))


def names(extension):
    return " ".join(sorted(tool.name for tool in extension.tools))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("pi.registerTool({ 'name': `\\x61` })", "a"),
        ('await pi.registerTool<A, B>({ name: "a" as const } satisfies T)', "a"),
        ('(input.pi.registerTool as Fn)({ name: "a" }); pi["registerTool"]?.({ name: "b" })', "a b"),
        ('const add = pi.registerTool.bind(pi); add({ name: "a" })', "a"),
        ('const { registerTool: add } = pi; add({ name: "a" })', "a"),
        ('const { registerTool } = pi; registerTool({ name: "a" })', "a"),
        ('pi.registerTool.call(pi, { name: "a" })', "a"),
        ('const name = "a"; { const name = "b"; pi.registerTool({ name }) }', "b"),
        ('const N = Object.freeze({ x: { y: "a" } }); pi.registerTool({ name: N.x["y"] })', "a"),
        ('enum N { A = "a" } pi.registerTool({ name: N.A })', "a"),
        ('const p = "a"; pi.registerTool({ name: `${p}_b` + "_c" })', "a_b_c"),
        ('pi.registerTool({ name: "a", ...(x ? { label: "A" } : {}), ...(y && { z: 1 }) })', "a"),
        ('const make = (name, rest) => ({ name }); pi.registerTool(make("a"))', "a"),
        ('function add({ name = "b" }) { pi.registerTool({ name }) } add({ name: "a" }); add({})', "a b"),
        ('function registerTool(t) { pi.registerTool(t) } registerTool({ name: "a" })', "a"),
        ('for (const [name] of [["a", 1], ["b", 2]]) pi.registerTool({ name })', "a b"),
        ('["a", ...["b"]].forEach((name) => pi.registerTool({ name }))', "a b"),
        ('for (const t of ["a", "b"].map((name) => ({ name }))) pi.registerTool(t)', "a b"),
        ('const add = (name) => pi.registerTool({ name }); for (const n of ["a", "b"]) add(n)', "a b"),
        ('// pi.registerTool({ name: "a" })\nlog(`pi.registerTool({ name: "b" })`, "registerTool")', ""),
        ('if (typeof pi.registerTool !== "function") return; type T = { registerTool(t: X): void }', ""),
    ],
)
def test_names_that_a_reader_can_tell(repo, body, expected):
    extension = read(repo, body)
    assert (names(extension), extension.unresolved) == (expected, ())


@pytest.mark.parametrize(
    "body",
    [
        'pi.registerTool({ name: config.name ?? "a" })',
        'pi.registerTool({ name: x ? "a" : "b" })',
        'pi.registerTool({ name: "a", ...overrides })',
        'let name = "a"; name += x; pi.registerTool({ name })',
        'const t = { name: "a" }; t.name = x; pi.registerTool(t)',
        "const all = []; all.push(x); for (const t of all) pi.registerTool(t)",
        'const name = "a"; on("x", (name) => pi.registerTool({ name }))',
        "const a = b, b = a; pi.registerTool(a)",
        "const a = { ...a }; pi.registerTool(a)",
        "const f = (x) => f(x) || f(x); pi.registerTool(f())",
        "function f(x) { pi.registerTool(x); f(x) }",
        "setUp(pi.registerTool)",
        'await import("./absent.js")',
        "(await import(path)).default(pi)",
        "pi.registerTool(",
        "pi.registerTool({ name: " + '"a" + ' * 3000 + '"a" })',
    ],
    ids=lambda body: body[:60],
)
def test_what_cannot_be_known_is_unresolved(repo, body):
    extension = read(repo, body)
    assert (names(extension), len(extension.unresolved)) == ("", 1)


def test_imports_are_followed_and_unreached_files_are_not(repo):
    extension = read(
        repo,
        'add(pi, ALL.FIRST); pi.registerTool(second); await import("./late")',
        'import add, { second } from "./lib/index.js"; import * as ALL from "./lib";'
        'import type { T } from "./types";',
        """
        --- lib/index.ts
        export * from "./names.js";
        export { tool as second } from "./names.js";
        export default (api, name) => api.registerTool({ name });
        --- lib/names.ts
        export * from "./index.js";
        export const FIRST = "a", tool = { name: "b" };
        --- late.js
        host.registerTool({ name: "c" });
        --- types.ts
        host.registerTool({ name: "type_only" });
        --- main.test.ts
        host.registerTool({ name: "test" });
        """,
    )
    assert (names(extension), extension.unresolved) == ("a b c", ())
    assert extension.tools[0].place.path in extension.files


def test_pis_own_helpers_and_the_wording(repo):
    read_tool, own = read(
        repo,
        """pi.registerTool({ ...createReadToolDefinition(cwd), promptSnippet: "Read" });
        pi.registerTool(define({ name: "a", description: ["x", "y"].join(" "), promptGuidelines: ["g"],
          defaultActive: false }))""",
        f"import {{ createReadToolDefinition, defineTool as define }} from {PI};",
    ).tools
    assert (read_tool.name, read_tool.snippet, read_tool.description) == ("read", "Read", None)
    assert (own.snippet, own.guidelines, own.description, own.is_active) == ("", ("g",), "x y", False)


@pytest.mark.parametrize("body", ["inner(pi)", "inner(guard(pi))", '(await import("pi-web")).default(pi)'])
def test_a_wrapped_package_is_unresolved(repo, body):
    (unresolved,) = read(repo, body, 'import inner from "pi-web";').unresolved
    assert unresolved.package == "pi-web"


@pytest.mark.parametrize("half", ["pi.registerTool({ na", "const x = ", 'pi.on("st', "if (x) {"])
def test_half_typed_code_keeps_the_tools_before_it(repo, half):
    assert names(read(repo, f'const A = "a";\npi.registerTool({{ name: A }});\n{half}')) == "a"
