import pytest

NEW = '"ship": { "inherit": true }'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "{\n  §\n}\n"),
        ("// only a note", "// only a note\n{\n  §\n}\n"),
        ("{}", "{\n  §\n}"),
        ('{ "a*": {"inherit": true} }', '{ "a*": {"inherit": true}, § }'),
        (
            '{\n\t"a*": {"inherit": true} // why, then\n}',
            '{\n\t"a*": {"inherit": true}, // why, then\n\t§\n}',
        ),
        (
            '\ufeff{\r\n  "a*": {"inherit": true},\r\n}\r\n',
            '\ufeff{\r\n  "a*": {"inherit": true},\r\n  §,\r\n}\r\n',
        ),
        ('{\n  "tools": {\n    // none\n  }\n}', '{\n  "tools": {\n    // none\n    §\n  }\n}'),
        ('{ "ship": {} }', "{ § }"),
        ('{ "ship": { "inherit": false } }', "{ § }"),
    ],
)
def test_the_entry_is_added_in_the_files_own_style(repo, before, after):
    repo.write("package.json", '{"pi": {"extensions": ["x.ts"]}}')
    repo.write("x.ts", 'export default (pi) => pi.registerTool({ name: "ship" });')
    catalog = repo.write("config/prompt/tools.jsonc", before)

    def fix_for(rule):
        [fix] = next(finding for finding in repo.findings() if finding.rule == rule).fixes
        assert not fix.safe
        return fix

    repo.fixed(fix_for("unregistered-tool"))
    assert catalog.read_bytes().decode() == after.replace("§", NEW)
    repo.fixed(fix_for("unregistered-builtin"))
    assert {finding.rule for finding in repo.findings()} <= {"unknown-tool"}
