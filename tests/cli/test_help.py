"""The rule reference, the settings reference and the help of each command."""

import re
from dataclasses import fields

from specproof.project.settings import Settings

from support.repository import PROJECT_ROOT


# covers: gate#AC-9
def test_rule_markdown_equals_rule_reference(repo):
    expected = repo.run_specproof("rule", "--markdown", expected_exit_code=0).stdout
    assert (PROJECT_ROOT / "docs/rules.md").read_text(encoding="utf-8") == expected


# covers: gate#AC-9
def test_rule_with_name_explains_rule_or_suggests_one(repo):
    assert (
        "[waived: reason]"
        in repo.run_specproof("rule", "untested-criterion", expected_exit_code=0).stdout
    )
    assert (
        "Did you mean `orphan-test`?"
        in repo.run_specproof("rule", "orphan", expected_exit_code=2).stderr
    )


# covers: gate#AC-9
def test_settings_reference_lists_every_setting():
    reference = (PROJECT_ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert [
        field.name
        for field in fields(Settings)
        if f"`{field.name.replace('_', '-')}`" not in reference
    ] == []


# covers: gate#AC-9
def test_help_of_every_command_has_examples(repo):
    command_list = (
        repo.run_specproof("--help", expected_exit_code=0)
        .stdout.partition("Commands:")[2]
        .partition("Examples")[0]
    )
    names = re.findall(r"(?m)^  (\w+)", command_list)
    assert len(names) >= 15
    assert [
        name
        for name in names
        if "Examples:" not in repo.run_specproof(name, "--help", expected_exit_code=0).stdout
    ] == []
