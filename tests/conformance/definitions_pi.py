"""Seeded layouts with Pi's skills and prompt templates, one of which is typed."""

import json
from random import Random

from conformance.skill_files import Builder

SKILL_ROOTS = (
    *[".pi/skills", ".agents/skills"] * 3,
    *("~/.pi/agent/skills", "~/.agents/skills", "sub/.pi/skills", "sub/.agents/skills", "pkg/skills"),
)
TEMPLATES = (
    *[".pi/prompts/go.md", "sub/.pi/prompts/go.md"] * 3,
    *("~/.pi/agent/prompts/go.md", ".pi/prompts/x/go.md", ".pi/prompts/go.MD", "more/go.md", "more/x/go.md"),
    *("pkg/prompts/go.md", "pkg/prompts/x/go.md", "pkg/prompts/.x/go.md"),
)
PLACEHOLDERS = (
    *("$ARGUMENTS", "$@", "$0", "$1", "$2", "$3", "$01", "$12", "\\$1", "`$2`", "$ARGUMENTS[0]", "${1}"),
    *("${1:-§}", "${3:-§}", "${0:-§}", "${@:-§}", "${ARGUMENTS:-$1}", "${@:2}", "${@:0}", "${@:1:2}"),
    *("${@:2:0}", "{{args}}", "@ref.md", "!`echo §`"),
)
ARGUMENTS = (
    "",
    "§",
    "§ §",
    '"§ §" §',
    "'§ §'§ §",
    '"" §',
    "§'s § §'",
    '"§ §',
    '"§\\" §" §',
    "$2 §",
    "§\t§  §",
)
SETTINGS = (
    *({}, {}, {"prompts": ["../more"]}, {"prompts": ["../more/x/go.md", "!prompts/go.md"]}),
    *({"packages": ["../pkg"]}, {"packages": [{"source": "../pkg", "prompts": []}]}, {"skills": ["!s1*"]}),
)


def generated_case(seed):
    random = Random(seed)
    layout = Builder(random)
    skills = layout.add_skills(SKILL_ROOTS, random.randint(6, 16))
    for path in random.sample(TEMPLATES, 5):
        body = " § ".join(["", *random.sample(PLACEHOLDERS, random.choice([0, 8, 8, 8])), "\n"])
        layout.add(path, layout.markdown("other", body) if random.random() < 0.7 else body)
    layout.add("ref.md", "§\n")
    layout.add("pkg/package.json", random.choice(["{}", '{"pi": {"prompts": ["prompts/x"]}}']))
    layout.add(".pi/settings.json", json.dumps(random.choice(SETTINGS)))
    layout.add("~/.pi/agent/trust.json", json.dumps({"{ROOT}": random.random() < 0.9}))
    if random.random() < 0.15:
        layout.add(random.choice([".pi/prompts/.gitignore", ".agents/skills/.ignore"]), "go.md\ns2\n")
    name = "go" if random.random() < 0.6 else random.choice(skills)[0]
    event = {"invoke": name, "args": layout.marked(random.choice(ARGUMENTS))}
    return layout.case(f"definitions-pi-{seed}", random.choice([".", ".", ".", "sub"]), event)
