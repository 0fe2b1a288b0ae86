import re

import pytest

from agents_lsp.pi_tools.source.extension import read_extension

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
        "const all = []; library.fill(all); for (const t of all) pi.registerTool(t)",
        "const add = (0, pi.registerTool); use(add)",
        'pi.registerTool({ name: `${x ? "a" : "b"}_${x ? "c" : "d"}` })',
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


def outline(extension):
    """The tools in order, `?` after an uncertain one, and a `!` for each unresolved place."""
    tools = [tool.name + "?" * (not tool.is_certain) for tool in extension.tools]
    return " ".join([*tools, *"!" * len(extension.unresolved)])


FORMS = {
    "a default": ('R({ name: config.name ?? "a" })', "a? !"),
    "a default prefix": ('const { p = "a" } = load(); R({ name: `${p}_b` })', "a_b? !"),
    "overrides": ('R({ name: "a", ...overrides })', "a? !"),
    "defaults altered": ('const n = { a: "a" }; for (const k in c) n[k] = c[k]; R({ name: n.a })', "a? !"),
    "alternatives": ('R({ name: x ? "a" : "b" })', "a? b?"),
    "a known choice": ('const add = (k) => R({ name: k === "x" ? "a" : "b" }); add("x")', "a"),
    "conditions": ('if (x) R({ name: "a" }); y && R({ name: "b" }); R({ name: "c" })', "a? b? c"),
    "an early return": ('R({ name: "a" }); if (x) return; R({ name: "b" })', "a b?"),
    "a conditional call": ('function f() { R({ name: "a" }) } if (x) f()', "a?"),
    "switched off": ('const ON = false; if (ON) R({ name: "a" })', ""),
    "state": ('const s = { on: false }; library.load(s); if (s.on) R({ name: "a" })', "a?"),
    "handlers": (
        'pi.on("input", () => R({ name: "c" })); pi.on("session_start", () => R({ name: "b" }));'
        'R({ name: "a" })',
        "a b c?",
    ),
    "call order": ('function f(name) { R({ name }) } f("b"); R({ name: "c" }); f("a")', "b c a"),
    "loop order": ('for (const n of ["b", "a"]) { R({ name: n }); R({ name: n + "2" }) }', "b b2 a a2"),
    "a counted loop": ('const l = ["a", "b"]; for (let i = 0; i < l.length; i++) R({ name: l[i] })', "a b"),
    "a method of the same name": (
        'class T { registerTool(t) { R(t) } go() { this.registerTool({ name: "a" }) } } new T().go()',
        "a",
    ),
    "after an unclosed class": ('R({ name: "a" }); class T {\nR({ name: "b" });', "a !"),
    "entries": ("for (const [name, t] of Object.entries({ a: {}, b: {} })) R({ name, ...t })", "a b"),
    "values": ('Object.values({ x: { name: "a" } }).forEach((t) => R(t))', "a"),
    "keys": (
        "Object.keys({ a: 1 }).map((name) => R({ name })); for (const name in { b: 1 }) R({ name })",
        "a b",
    ),
    "handed to forEach": ('[{ name: "a" }, { name: "b" }].forEach(R.bind(pi))', "a b"),
    "filter": ('[{ name: "a", on: true }, { name: "b" }].filter((t) => t.on).forEach((t) => R(t))', "a"),
    "a partly known list": ('for (const name of ["a", ...(x ? ["b"] : []), ...more]) R({ name })', "a b? !"),
    "push": ('const l = []; l.push("a"); if (x) l.push("b"); for (const name of l) R({ name })', "a b?"),
    "filled by a helper": (
        'const l = ["a"]; const f = (m) => m.push(x); f(l); for (const name of l) R({ name })',
        "a !",
    ),
    "assignment": ('let t; t = { name: "a" }; R(t); t.name = "b"; R(t)', "a b"),
    "rest": ('const f = ({ x, ...t }) => R(t); f({ x: 1, name: "a" })', "a"),
    "rest arguments": ('const f = (x, ...l) => l.forEach((name) => R({ name })); f(1, "a", "b")', "a b"),
    "assign": ('R(Object.assign({}, { name: "x" }, { name: "a" }))', "a"),
    "a map": ('const m = new Map(); m.set("k", { name: "a" }); for (const t of m.values()) R(t)', "a?"),
    "a field": ('class T { name = "a" } R(new T())', "a"),
    "a constructor": (
        "class T { constructor(n, private p) { this.n = n } go() { R({ name: this.p + this.n }) } }"
        'new T("a", "x").go(); new T("b", "y").go(); new T("c", "z")',
        "xa yb",
    ),
    "a subclass": (
        "abstract class B { constructor(readonly n) {} go() { R({ name: this.name }) } }"
        'class T extends B { constructor() { super("a") } get name() { return this.n } } new T().go()',
        "a",
    ),
    "methods": ('class T { constructor() { this.add("a") } add(name) { R({ name }) } } new T()', "a"),
    "a static": ('class T { static N = "a" } R({ name: T.N })', "a"),
    "an object's this": ('const o = { n: "a", go() { R({ name: this.n }) } }; o.go()', "a"),
    "a registry": (
        "class T { all = []; add(t) { this.all.push(t) } go() { for (const t of this.all) R(t) } }"
        'const t = new T(); t.add({ name: "a" }); t.go()',
        "a?",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_order_and_certainty(repo, form):
    body, expected = FORMS[form]
    assert outline(read(repo, re.sub(r"\bR\b", "pi.registerTool", body))) == expected


def test_commonjs(repo):
    repo.lay_out("""
        --- main.cjs
        const add = require("./add"), { B } = require("./names");
        module.exports = function (pi) { add(pi, require("./more").A); add(pi, B) };
        --- add.js
        module.exports = (api, name) => api.registerTool({ name });
        --- names.js
        exports.B = void 0; exports.B = "b";
        --- more.js
        const A = "a"; module.exports = { A };
    """)
    assert outline(read_extension(repo.snapshot(), str(repo.path("main.cjs")))) == "a b"


def test_a_dynamic_import_gets_its_arguments(repo):
    body = 'const { default: add } = await import("./add.js"); add(pi, "a")'
    extension = read(repo, body, files="--- add.ts\nexport default (api, name) => api.registerTool({ name })")
    assert outline(extension) == "a"


def test_a_spread_built_in_is_named(repo):
    top = f"import {{ createReadToolDefinition as whole, createLsTool as bare }} from {PI};"
    whole, bare = read(repo, "pi.registerTool({ ...whole(cwd) }); pi.registerTool(bare(cwd))", top).tools
    assert (whole.builtin, whole.snippet, bare.builtin, bare.snippet) == ("read", None, "ls", "")


@pytest.mark.parametrize(
    "top",
    [
        "function f(e) { return e + 1 }\n" * 170_000,
        "x = " + "[" * 5000 + "]" * 5000,
        "if (x) {" * 500 + 'host.registerTool({ name: "a" })' + "}" * 500,
    ],
    ids=["5 MB", "deep list", "deep blocks"],
)
def test_huge_sources_finish(repo, top):
    assert "b" in names(read(repo, 'const add = (name) => pi.registerTool({ name }); add("b")', top))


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


WRAPPING = 'import inner from "pi-web";\nimport { guard, run, flag } from "./lib.ts";'
WRAPPING_LIBRARY = """
    --- lib.ts
    export function guard(api) { return new Proxy(api, {}); }
    export function run(factory, api) { const guarded = guard(api); return factory(guarded); }
    export const flag = (api) => api.getFlag("a");
"""


@pytest.mark.parametrize(
    "body",
    [
        "inner(pi)",
        "inner(guard(pi))",
        "inner(unknown(pi))",
        '(await import("pi-web")).default(pi)',
        "const guarded = new Proxy(pi, {}); inner(guarded)",
        "let guarded; guarded = guard(pi); await inner(guarded)",
        "inner({ ...pi, on() {} } as any)",
        "run(inner, pi)",
        "for (const factory of [inner]) factory(pi)",
        "inner.call(null, pi)",
    ],
)
def test_a_wrapped_package_is_unresolved(repo, body):
    (unresolved,) = read(repo, body, WRAPPING, WRAPPING_LIBRARY).unresolved
    assert (unresolved.package, unresolved.place.path) == ("pi-web", str(repo.path("main.ts")))


@pytest.mark.parametrize("body", ['const a = pi.getFlag("a"); inner(a)', "const a = flag(pi); inner(a)"])
def test_a_library_that_does_not_get_pis_interface_is_not_wrapped(repo, body):
    assert read(repo, body, WRAPPING, WRAPPING_LIBRARY).unresolved == ()


@pytest.mark.parametrize("half", ["pi.registerTool({ na", "const x = ", 'pi.on("st', "if (x) {"])
def test_half_typed_code_keeps_the_tools_before_it(repo, half):
    assert names(read(repo, f'const A = "a";\npi.registerTool({{ name: A }});\n{half}')) == "a"
