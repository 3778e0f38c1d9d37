import re

import pytest

from support.repository import make_spec
from support.spec_parsing import edit_spec


# covers: reading#AC-3
def test_settings_with_labels_and_id_patterns_extend_the_parser(repo):
    settings = "id-patterns = ['story\\.\\w+']\n[labels]\ncriteria = ['Hyväksymiskriteerit']\n"
    text = "# T\n## Hyväksymiskriteerit\n- story.login: One.\n"
    repo.write_files({"specproof.toml": settings, "specs/a.md": text})
    assert repo.get_statuses() == {"story.login": "untested"}


# covers: reading#AC-7
@pytest.mark.parametrize("encoding", ["latin-1", "gbk", "utf-16-le"])
def test_lint_on_non_utf8_spec_exits_2(repo, encoding):
    data = make_spec("AC-1: Café.").encode(encoding)
    repo.write_files({"specs/a.md": make_spec("One."), "notes/README.md": "Café".encode(encoding)})
    repo.run_specproof("lint", expected_exit_code=0)
    repo.write_files({"notes/b.md": data})
    assert re.search(
        r"notes/b.md.*not UTF-8", repo.run_specproof("lint", expected_exit_code=2).stderr
    )


# covers: reading#AC-11
def test_lint_fix_keeps_links_when_an_item_is_inserted_later(repo):
    test = "# covers: AC-2\ndef test_two():\n    assert 2\n"
    text = b"# T\r\n## Acceptance criteria\r\n- [ ] One.\n- [x] Two."
    repo.write_files({"specs/a.md": text, "test_a.py": test})
    assert "wrote 2 ids" in repo.run_specproof("lint", "--fix", expected_exit_code=0).stdout
    fixed = text.replace(b"One", b"AC-1: One").replace(b"Two", b"AC-2: Two")
    assert (repo.root / "specs/a.md").read_bytes() == fixed
    repo.replace_text("specs/a.md", "- [ ]", "- New.\n- [ ]")
    assert repo.get_statuses() == {"AC-3": "untested", "AC-1": "untested", "AC-2": "linked"}


# covers: reading#AC-9
def test_lint_exit_code_depends_on_severity_and_strict(repo):
    repo.write_files(
        {"specs/a.md": edit_spec("Billing.", "TBD"), "specs/b.md": edit_spec("AC-2", "AC-1")}
    )
    result = repo.run_specproof("lint", "a", expected_exit_code=0)
    assert "1 spec: 2 requirements, 2 criteria" in result.stdout
    repo.run_specproof("lint", "specs/a.md", "--strict", expected_exit_code=1)
    result = repo.run_specproof("lint", expected_exit_code=1)
    assert "AC-1 is already defined on line 14" in result.stdout


# covers: reading#AC-10
def test_suppression_of_duplicate_id_is_rejected(repo):
    comment = "<!-- specproof: ignore-file duplicate-id (trust me) -->"
    repo.write_files({"specs/a.md": edit_spec("AC-2", "AC-1") + comment})
    assert "cannot be ignored" in repo.run_specproof("lint", expected_exit_code=1).stdout
