"""Seeded layouts with Codex's skills, roles and instruction settings, each with an event."""

import posixpath
from random import Random

from conformance.skill_files import Builder

SKILL_ROOTS = (
    *[".codex/skills", ".agents/skills"] * 3,
    *("~/.codex/skills", "~/.agents/skills", "sub/.codex/skills", "sub/.agents/skills", "../.agents/skills"),
)
POLICIES = (
    *["policy:\n  allow_implicit_invocation: false\n"] * 3,
    *("policy:\n  allow_implicit_invocation: true\n", 'policy:\n  allow_implicit_invocation: "false"\n'),
    *("policy:\n  products: [chatgpt]\n", "policy:\n  products: [CODEX, atlas]\n", "policy: [\n"),
    "policy:\n  products: [other]\n  allow_implicit_invocation: false\n",
    "interface: x\npolicy: {allow_implicit_invocation: false}\n",
    "interface:\n  short_description: §\nallow_implicit_invocation: false\n",
)
MANIFESTS = (
    *(".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "lib/.cursor-plugin/plugin.json"),
    ".agents/skills/x/.claude-plugin/plugin.json",
)
ROLE_FILES = (
    *[".codex/agents/#.toml"] * 5,
    *("~/.codex/agents/#.toml", "sub/.codex/agents/#.toml", ".codex/agents/.x/#.toml", ".codex/agents/#.md"),
)
ROLE = 'name = "NAME"\ndescription = "§"\ndeveloper_instructions = """\n§ @ref.md\n"""\n'
ROLES = (
    *[ROLE] * 12,
    *("\ufeff" + ROLE, ROLE.replace("NAME", " NAME "), ROLE.replace('"§"', '" "'), "[agent]\n" + ROLE),
    *(ROLE.replace(f"{key} =", "# =") for key in ("name", "description")),
    'name = "NAME"\ndescription = "§"\n',
    *(
        ROLE + line
        for line in (
            *(
                'color = "red"',
                'tools = ["read"]',
                "tools = []",
                "skills = []",
                'skills = ["a"]',
                "model = 1",
            ),
            *('sandbox_mode = "read-only"', 'sandbox_mode = "none"', 'nickname_candidates = ["A b", "C"]'),
            *('nickname_candidates = ["é"]', 'nickname_candidates = ["a", "a"]', "web_search = true", "x ="),
            *('model_reasoning_effort = "high"', 'model_verbosity = "x"', "[mcp_servers.a]\nenabled = false"),
            *('instructions = "§"', "features = {a = true,\n}", "[skills]\ninclude_instructions = false"),
            *('[[skills.config]]\nname = "SKILL"\nenabled = false', 'approval_policy = "x"'),
        )
    ),
)
SETTINGS = ('developer_instructions = "§ @ref.md"', 'model_instructions_file = "m.md"', 'instructions = "§"')
TABLES = (
    '[agents.a]\ndescription = "§"',
    '[agents.b]\ndescription = "§"\nconfig_file = "roles/b.toml"',
    '[agents.c]\nconfig_file = "agents/r0.toml"',
    '[[skills.config]]\nname = "SKILL"\nenabled = false',
    '[[skills.config]]\npath = "PATH"\nenabled = false',
)
RARE_SETTINGS = (
    *["skills.max_context_tokens = 20000"] * 10,
    *("skills.include_instructions = false", "agents.enabled = false", "features.multi_agent = false"),
)


def generated_case(seed):
    random = Random(seed)
    layout = Builder(random)
    skills = layout.add_skills(SKILL_ROOTS, random.randint(8, 18))

    def filled(text):
        name, path = random.choice(skills)
        return text.replace("SKILL", name).replace("PATH", path if path[0] == "~" else f"{{ROOT}}/{path}")

    for _, path in random.sample(skills, 3):
        layout.add(f"{posixpath.dirname(path)}/agents/openai.yaml", random.choice(POLICIES))
    if random.random() < 0.15:
        layout.add(random.choice(MANIFESTS), random.choice(['{"name": "p-§"}', "{}", "{"]))
    for index in range(random.randint(3, 8)):
        text = filled(random.choice(ROLES)).replace("NAME", random.choice(["a", "b", f"r{index}"]))
        layout.add(random.choice(ROLE_FILES).replace("#", f"r{index}"), text)
    for folder in (".codex", "sub/.codex", "~/.codex"):
        lines = [line for line in SETTINGS if random.random() < 0.25]
        lines += ["features.omit_skill_descriptions = false"] * (random.random() < 0.4)
        rare = random.choice(RARE_SETTINGS)
        lines += [
            rare,
            *(filled(table) for table in TABLES if random.random() < 0.25 and "agents.e" not in rare),
        ]
        if folder == "~/.codex" and random.random() < 0.9:
            lines.append('[projects."{ROOT}"]\ntrust_level = "trusted"')
        layout.add(f"{folder}/config.toml", "\n".join(lines))
        layout.add(f"{folder}/m.md", "§ @ref.md\n")
        layout.add(f"{folder}/roles/b.toml", random.choice(['developer_instructions = "§"', ""]))
    layout.add("AGENTS.md", "§\n")
    layout.add("ref.md", "§\n")
    arguments = layout.marked(random.choice(["", "§", f"like {random.choice(skills)[0]}"]))
    typed = {"invoke": random.choice(skills)[0], "args": arguments}
    event = random.choice([typed, {"subagent": random.choice("ab")}])
    return layout.case(f"definitions-codex-{seed}", random.choice([".", ".", "sub"]), event)
