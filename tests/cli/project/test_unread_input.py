"""Input is read, excluded by a documented rule, or reported."""

import os
import sys

import pytest

from specproof import api
from specproof.model.errors import InputError

from support.repository import Repository, make_spec, require_program
from support.sample_project import PASSING_FILES, SAMPLE_FILES, make_report

UNTESTED_SPEC = make_spec("AC-9: Records are kept for 90 days.")
REPORT_TEXT = PASSING_FILES["reports/junit.xml"]


def list_gate_rules(repo, **options):
    result = api.check_project(api.open_project(repo.root), api.CheckOptions(**options))
    return [finding.rule for finding in result.findings if finding.severity == "error"]


def list_review_findings(repo):
    result = api.review_change(api.open_project(repo.root), "base")
    return [(finding.rule, finding.path) for finding in result.findings]


def add_submodule(repo, tmp_path, path):
    origin = Repository(tmp_path / "origin").write_files({"audit.md": UNTESTED_SPEC}).commit_all()
    repo.run_git("-c", "protocol.file.allow=always", "submodule", "add", str(origin.root), path)


# covers: input#AC-1
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_byte_order_mark_selects_encoding(repo, encoding):
    texts = {
        "specs/audit.md": UNTESTED_SPEC,
        "pyproject.toml": '[tool.specproof]\njunit = ["reports"]\nbaseline = "gaps.json"\n',
        "gaps.json": '{"format": 1, "gaps": {"untested-criterion": ["audit#AC-9"]}}',
        "reports/junit.xml": '<?xml version="1.0" encoding="utf-8"?>'
        + make_report(a="pass", b="pass", c="fail")["reports/junit.xml"],
    }
    files = {path: f"\ufeff{text}".encode(encoding) for path, text in texts.items()}
    assert list_gate_rules(repo.write_files(SAMPLE_FILES | files)) == ["failed-criterion"]


# covers: input#AC-1
def test_lint_fix_preserves_utf16(repo):
    repo.write_files({"specs/a.md": make_spec("上限。").encode("utf-16")})
    api.lint_specs(api.open_project(repo.root), api.LintOptions(fix=True))
    assert (repo.root / "specs/a.md").read_bytes() == make_spec("AC-1: 上限。").encode("utf-16")


# covers: input#AC-2
@pytest.mark.parametrize(
    "path",
    [
        "specs/a.md",
        "specs/shared",
        "tests/test_d.py",
        "specproof.toml",
        ".specproof/approved/a.json",
    ],
)
def test_broken_symlink_to_input_is_rejected(repo, path):
    repo.write_files(SAMPLE_FILES)
    (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / path).symlink_to("missing")
    with pytest.raises(InputError, match=f"{path}: it is a broken symlink"):
        list_gate_rules(repo)


# covers: input#AC-2
def test_broken_symlink_to_other_file_is_ignored(repo):
    repo.write_files(SAMPLE_FILES | {"specproof.toml": 'exclude = ["specs/old.md"]'})
    for path in "README.md", "App.java", "build", "specs/old.md":
        (repo.root / path).symlink_to("missing")
    assert list_gate_rules(repo) == []


# covers: input#AC-2
@pytest.mark.parametrize(
    "path", ["billing/spec.md", "billing/test_a.py", ".specproof/approved/a.json"]
)
def test_sparse_checkout_that_omits_input_is_rejected(repo, path):
    repo.write_files(SAMPLE_FILES | {"web/app.py": "", "web/README.md": ""}).commit_all()
    repo.run_git("sparse-checkout", "set", "--cone", "specs", "tests")
    assert list_gate_rules(repo) == []
    repo.run_git("sparse-checkout", "disable")
    repo.write_files({path: ""}).commit_all()
    repo.run_git("sparse-checkout", "set", "--cone", "specs", "tests")
    with pytest.raises(InputError, match=f"{path}: it is outside the sparse checkout"):
        list_gate_rules(repo)


# covers: input#AC-2
def test_unreadable_directory_exits_2_unless_excluded(repo):
    repo.write_files(SAMPLE_FILES | {"docs/private/spec.md": UNTESTED_SPEC})
    (repo.root / "docs/private").chmod(0)
    command = [sys.executable, "-m", "specproof", "check"]
    if os.geteuid() == 0:  # Root reads any directory unless it drops these capabilities.
        capabilities = "--bounding-set=-dac_override,-dac_read_search"
        command = [require_program("setpriv"), capabilities, *command]
    result = repo.run_command(*command)
    assert (result.returncode, "docs/private" in result.stderr) == (2, True)
    repo.write_files({"specproof.toml": 'exclude = ["docs/private"]'})
    assert repo.run_command(*command).returncode == 0


# covers: input#AC-2
@pytest.mark.parametrize("encoding", ["gbk", "shift_jis"])
def test_markdown_in_legacy_encoding_is_rejected(repo, encoding):
    repo.write_files(SAMPLE_FILES | {"docs/refunds.md": "# 返金\n".encode(encoding)})
    with pytest.raises(InputError, match=r"docs/refunds.md:1: .*not UTF-8.*`exclude`"):
        list_gate_rules(repo)


# covers: input#AC-2
def test_lfs_pointer_in_place_of_spec_is_rejected(repo):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
    with pytest.raises(InputError, match=r"specs/a.md: it is a Git LFS pointer"):
        list_gate_rules(repo.write_files(SAMPLE_FILES | {"specs/a.md": pointer}))


# covers: input#AC-2
def test_conflict_markers_are_rejected_outside_code_fence(repo):
    conflict = "<<<<<<< HEAD\n=======\n- AC-4: Four.\n>>>>>>> topic\n"
    text = SAMPLE_FILES["specs/limit.md"]
    repo.write_files(SAMPLE_FILES | {"specs/limit.md": f"{text}\n```\n{conflict}```\n"})
    assert list_gate_rules(repo) == []
    repo.write_files({"specs/limit.md": f"{text}\n```\n```\n{conflict}"})
    with pytest.raises(InputError, match=r"specs/limit.md:11: .*merge conflict"):
        list_gate_rules(repo)


# covers: input#AC-3
@pytest.mark.parametrize(
    ("path", "settings", "expected_rules"),
    [
        ("specs/shared", "", ["untested-criterion"]),
        ("lib/shared", "", []),
        ("lib/shared", 'specs = ["specs", "lib/*/audit.md"]', ["untested-criterion"]),
        ("lib/shared", 'specs = ["specs", "**/audit.md"]', ["untested-criterion"]),
        ("specs/shared", 'specs = ["specs/*.md"]', []),
    ],
)
def test_submodule_is_read_if_it_holds_specs(repo, tmp_path, path, settings, expected_rules):
    add_submodule(repo.write_files(SAMPLE_FILES | {"specproof.toml": settings}), tmp_path, path)
    assert list_gate_rules(repo) == expected_rules


# covers: input#AC-3
def test_uninitialized_spec_submodule_is_rejected(repo, tmp_path):
    add_submodule(repo.write_files(SAMPLE_FILES), tmp_path, "specs/shared")
    repo.commit_all().run_git("submodule", "deinit", "--all")
    with pytest.raises(InputError, match="specs/shared: the submodule is not checked out"):
        list_gate_rules(repo)


# covers: input#AC-3
def test_symlinked_spec_directory_is_read_once(repo, tmp_path):
    add_submodule(repo.write_files(SAMPLE_FILES), tmp_path, "lib/shared")
    (repo.root / "specs/shared").symlink_to("../lib/shared")
    (repo.root / "specs/again").symlink_to(".")
    assert list_gate_rules(repo) == ["untested-criterion"]
    (repo.root / "specs/outside").symlink_to(tmp_path / "origin")
    with pytest.raises(InputError, match=r"specs/outside: .*leaves the repository"):
        list_gate_rules(repo)


# covers: input#AC-4
@pytest.mark.parametrize(
    "data",
    [
        REPORT_TEXT.replace(
            "</testcase>", "<system-out>\x1b[33m\x08</system-out></testcase>"
        ).encode(),
        f'<?xml version="1.0" encoding="GBK"?><!-- 网关 -->{REPORT_TEXT}'.encode("gbk"),
        f'<?xml version="1.0" encoding="UTF-16"?>{REPORT_TEXT}'.encode(),
        REPORT_TEXT.replace('"tests.', '"Tests.').encode(),
    ],
    ids=["control-characters", "gbk", "wrong-declaration", "letter-case"],
)
def test_report_variant_passes(repo, data):
    repo.write_files(SAMPLE_FILES | {"reports/junit.xml": data})
    assert list_gate_rules(repo, junit=["reports"]) == []


# covers: input#AC-5
def test_review_with_unreadable_base_file_compares_other_specs(repo):
    repo.write_files({"specs/a.mdx": UNTESTED_SPEC, "specs/b.md": b"Caf\xe9"}).commit_all("base")
    repo.write_files({"specs/b.md": "Café"}).replace_text("specs/a.mdx", "90", "9")
    assert sorted(list_review_findings(repo)) == [
        ("not-analysed", "specs/b.md"),
        ("reworded-criterion", "specs/a.mdx"),
    ]


# covers: input#AC-5
@pytest.mark.parametrize(
    ("link", "target", "path"),
    [("specs/a.md", "../shared/a.md", "specs/a.md"), ("specs/all", "../shared", "specs/all/a.md")],
)
def test_review_compares_spec_behind_symlink(repo, link, target, path):
    repo.write_files(SAMPLE_FILES | {"shared/a.md": UNTESTED_SPEC})
    repo.write_files({"specproof.toml": 'specs = ["specs"]\nexclude = ["shared"]'})
    (repo.root / link).symlink_to(target)
    assert list_review_findings(repo.commit_all("base")) == []
    repo.replace_text("shared/a.md", "90", "9")
    assert list_review_findings(repo) == [("reworded-criterion", path)]


# covers: input#AC-5
def test_review_compares_spec_in_submodule(repo, tmp_path):
    add_submodule(repo.write_files(SAMPLE_FILES), tmp_path, "specs/shared")
    assert list_review_findings(repo.commit_all("base")) == []
    repo.replace_text("specs/shared/audit.md", "90", "9")
    expected = [("reworded-criterion", "specs/shared/audit.md")]
    assert list_review_findings(repo) == expected
    repo.run_git("-C", "specs/shared", "commit", "-qam", "Shorten")
    assert list_review_findings(repo.commit_all()) == expected
    repo.run_git("rm", "-qf", "specs/shared")
    assert list_review_findings(repo) == [("removed-spec", "specs/shared")]


# covers: input#AC-5
@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_review_compares_file_that_git_diff_skips(repo, flag):
    repo.write_files({"api/specproof.toml": "", "api/specs/a.md": UNTESTED_SPEC}).commit_all("base")
    repo.run_git("update-index", flag, "api/specs/a.md")
    repo.root /= "api"
    assert list_review_findings(repo) == []
    repo.replace_text("specs/a.md", "90", "9")
    assert list_review_findings(repo) == [("reworded-criterion", "specs/a.md")]


MOCHA_FILES = {
    "package.json": '{"scripts": {"test": "mocha"}}',
    ".mocharc.jsonc": '{"timeout": 5 /* s */, // "x"\n"url": "http://a",}',
    "test/a.test.js": 'it("a", () => { assert.equal(f(), 1); });',
}


# covers: input#AC-6
@pytest.mark.parametrize(
    ("files", "path", "old", "new", "expected_rule"),
    [
        (MOCHA_FILES, ".mocharc.jsonc", b"{", b'{"ignore": ["test/a.test.js"],', "excluded-test"),
        (MOCHA_FILES, ".mocharc.jsonc", b"{", b"{ignore: ['test'],", "not-analysed"),
        (
            SAMPLE_FILES | {".pytest.toml": '[pytest]\naddopts = ["-q"]'},
            ".pytest.toml",
            b"-q",
            b"--ignore=tests/test_a.py",
            "excluded-test",
        ),
        (
            {"test_a.py": b'# coding: cp1252\ndef test_a():\n    assert f() == "\x80"\n'},
            "test_a.py",
            b"\x80",
            b"\xa3",
            "changed-expectation",
        ),
        (
            {"gaps.baseline": '{"format": 1, "gaps": {"untested-criterion": []}}'},
            "gaps.baseline",
            b"[]",
            b'["a#AC-1"]',
            "grown-baseline",
        ),
    ],
    ids=["jsonc", "unparsable", "pytest-toml", "cp1252", "baseline"],
)
def test_review_reports_changed_input(repo, files, path, old, new, expected_rule):
    repo.write_files(files).commit_all("base")
    repo.write_files({path: (repo.root / path).read_bytes().replace(old, new)})
    assert [rule for rule, _ in list_review_findings(repo)] == [expected_rule]


# covers: input#AC-7
def test_review_renders_template_of_base(repo):
    files = {"specproof.toml": 'templates = "t"', "t/findings.md": "Base: {{ conclusion }}"}
    repo.write_files(files).commit_all("base").write_files({"t/findings.md": "Replaced"})
    result = repo.run_specproof("review", "--base", "base", "--format", "markdown")
    assert result.stdout.startswith("Base: OK")
