import csv
import json
import re
from itertools import product
from typing import get_args

import jsonschema
import pytest

from specproof.model.matrix import Link, Resolution
from specproof.model.sources import TagSource, TagText
from specproof.reporters.matrix.view import describe_link
from specproof.reporters.schemas import SCHEMAS, render_schema
from specproof.reporters.terminal import clip_text, measure_width
from specproof.text.formatting import format_percent

from support.repository import PROJECT_ROOT, make_spec

ALL_FORMAT_OPTIONS = [
    part for name in ("txt", "md", "html", "csv", "json") for part in ("-o", f"m.{name}")
]
TAGGED_TEST = "# covers: AC-1\ndef test_one():\n    assert one()\n"


def read_csv(repo, name):
    with open(repo.root / name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_text_reports(repo):
    return [repo.read_file(name) for name in ("m.txt", "m.md", "m.html")]


# covers: output#AC-5
class TestHeadline:
    def test_all_formats_show_the_same_totals(self, limits_project):
        limits_project.run_specproof(
            "report", "--junit", "junit.xml", *ALL_FORMAT_OPTIONS, expected_exit_code=0
        )
        for text in read_text_reports(limits_project):
            assert "2 gaps in 4 criteria" in text and "50%" in text and "other error" not in text
            assert "assert 200 == 429" in text and "in memory for now" in text
        assert json.loads(limits_project.read_file("m.json"))["totals"] == {
            "gated": 4,
            "gaps": 2,
            "statuses": {"failed": 1, "untested": 1, "waived": 1, "passed": 1},
            "tests": 3,
            "orphans": 1,
            "untagged": False,
            "cited_requirements": 0,
        }
        gaps = [
            (row["Item"], row["Status"])
            for row in read_csv(limits_project, "m.csv")
            if row["Gap"] == "yes"
        ]
        assert gaps == [("limits#AC-2", "failed"), ("limits#AC-3", "untested")]

    def test_draft_without_report_is_neither_gap_nor_pass(self, repo):
        draft = "---\nspecproof: draft\n---\n" + make_spec("AC-7: Later.")
        repo.write_files(
            {"specs/a.md": make_spec("AC-1: One."), "specs/b.md": draft, "test_a.py": TAGGED_TEST}
        )
        repo.run_specproof("report", *ALL_FORMAT_OPTIONS, expected_exit_code=0)
        for text in read_text_reports(repo):
            assert "No gap in 1 criterion" in text
            assert "No report was read" in text and "Not gated: 1 draft spec" in text
        assert [(row["Status"], row["Gap"]) for row in read_csv(repo, "m.csv")] == [
            ("linked", "no"),
            ("draft", ""),
        ]

    def test_an_error_that_is_no_gap_is_in_the_headline(self, repo):
        repo.write_files(
            {
                "specs/a.md": make_spec("AC-1: One."),
                "test_a.py": TAGGED_TEST.replace("1", "1, AC-9"),
            }
        )
        assert repo.run_specproof("report", expected_exit_code=0).stdout.startswith(
            "✗ No gap in 1 criterion, but 1 error\n"
        )

    def test_an_orphan_that_fails_the_gate_is_in_the_headline(self, limits_project):
        limits_project.write_files({"specproof.toml": 'severity = { orphan-test = "error" }'})
        assert (
            "1 gap in 4 criteria, and 1 other error"
            in limits_project.run_specproof("report", expected_exit_code=0).stdout
        )

    def test_percent_never_rounds_to_0_or_100(self):
        shares = [format_percent(part, 20_000) for part in (0, 1, 19_999, 20_000)]
        assert shares == ["0%", "<1%", "99%", "100%"]

    def test_wide_characters_keep_columns_aligned(self, limits_project):
        limits_project.replace_text("specs/limits.md", "没有密钥的", "没有密钥的" * 30)
        limits_project.replace_text("tests/test_limits.py", "# covers: AC-1", "")
        lines = limits_project.run_specproof("report", expected_exit_code=0).stdout.splitlines()
        starts = [
            measure_width(line.partition("limits.md:")[0]) for line in lines if "limits#AC-" in line
        ]
        assert len(starts) == 2 and starts[0] == starts[1]
        assert max(map(measure_width, lines)) <= 120
        assert [clip_text("限流器", cells) for cells in (6, 5, 4)] == ["限流器", "限流…", "限…"]


# covers: output#AC-6
class TestFiles:
    def test_second_run_ignores_earlier_output_and_is_identical(self, limits_project):
        runs = []
        for _ in range(2):
            assert (
                limits_project.run_specproof(
                    "report", *ALL_FORMAT_OPTIONS, "-o", "specs/matrix.md", expected_exit_code=0
                ).stdout
                == ""
            )
            runs.append({path.name: path.read_bytes() for path in limits_project.root.glob("m.*")})
        assert runs[0] == runs[1]
        assert runs[0]["m.csv"].startswith(b"\xef\xbb\xbfSpec,")
        assert "没有密钥".encode() in runs[0]["m.csv"]

    def test_format_option_applies_to_single_file_and_stdout(self, limits_project):
        limits_project.run_specproof(
            "report", "--format", "json", "-o", "out/matrix.txt", expected_exit_code=0
        )
        assert json.loads(limits_project.read_file("out/matrix.txt"))["format"] == 1
        result = limits_project.run_specproof(
            "report", "--format", "markdown", "-o", "-", "-o", "M.HTM", expected_exit_code=0
        )
        assert result.stdout.startswith("## ") and limits_project.read_file("M.HTM").startswith(
            "<!doctype html>"
        )

    def test_unknown_extension_is_rejected_before_any_write(self, limits_project):
        assert (
            "m.pdf"
            in limits_project.run_specproof(
                "report", "-o", "m.html", "-o", "m.pdf", expected_exit_code=2
            ).stderr
        )
        assert not (limits_project.root / "m.html").exists()

    @pytest.mark.parametrize(
        ("command", "name"),
        [
            ("report --junit junit.xml", "specs/limits.md"),
            ("report --junit junit.xml", "junit.xml"),
            ("check --junit junit.xml", "junit.xml"),
            ("check --baseline gaps.json", "gaps.json"),
            ("check", "gateway.py"),
            ("lint", "specs/limits.md"),
            ("lint", "specproof.toml"),
            ("review --base main", "specs/limits.md"),
            ("approve limits --close --junit junit.xml", "junit.xml"),
        ],
    )
    def test_an_input_is_not_overwritten(self, limits_project, command, name):
        limits_project.write_files(
            dict.fromkeys(("specproof.toml", "gaps.json", "gateway.py"), "\n\n")
        )
        before = limits_project.read_file(name)
        result = limits_project.run_specproof(
            *command.split(), "--format", "json", "-o", name, expected_exit_code=2
        )
        assert f"{name} would overwrite" in result.stderr
        assert limits_project.read_file(name) == before


# covers: output#AC-7
@pytest.mark.parametrize("budget", [2000, 65_000, 1_000_000])
def test_markdown_fits_its_budget(large_project, budget):
    text = large_project.run_specproof(
        "report", "--format", "markdown", "--max-bytes", str(budget), expected_exit_code=0
    ).stdout
    assert len(text.encode()) <= budget
    assert "1,000 gaps in 1,000 criteria" in text
    assert ("Shortened" in text) == (budget < 1_000_000) == ("The whole matrix" not in text)
    gaps = text.partition("### Criteria with no likely test")[2].partition("###")[0]
    remainder = re.search(r"… and ([\d,]+) more", gaps)
    assert gaps.count("untested |") + int(remainder[1].replace(",", "") if remainder else 0) == 1000


# covers: output#AC-8
class TestBase:
    @staticmethod
    def get_changes(repo, *args):
        entries = repo.get_matrix("--base", "base", *args)["base"]["changes"]
        return [
            (change["kind"], change["ref"], change["before"], change["after"]) for change in entries
        ]

    def test_every_change_kind_appears_in_every_format(self, limits_project):
        limits_project.replace_text("specs/limits.md", "gets 200.", "gets 204.")
        limits_project.replace_text("specs/limits.md", "401。", "401。 [waived: later]")
        limits_project.replace_text(
            "specs/limits.md", "AC-4 (REQ-1): Limits survive", "AC-5 (REQ-1): Keys survive"
        )
        limits_project.replace_text("specs/limits.md", " [waived: in memory for now]", "")
        limits_project.replace_text("tests/test_limits.py", "covers: AC-2", "covers: AC-5")
        fourth = "tests/test_limits.py::test_fourth"
        assert self.get_changes(limits_project) == [
            ("removed", "limits#AC-4", "Limits survive a restart.", ""),
            ("link-lost", "limits#AC-2", fourth, ""),
            (
                "reworded",
                "limits#AC-1",
                "The third request gets 200.",
                "The third request gets 204.",
            ),
            ("marked", "limits#AC-3", "", "[waived: later]"),
            ("added", "limits#AC-5", "", "Keys survive a restart."),
            ("link-gained", "limits#AC-5", "", fourth),
        ]
        limits_project.run_specproof(
            "report", "--base", "base", *ALL_FORMAT_OPTIONS, expected_exit_code=0
        )
        for text in read_text_reports(limits_project):
            assert "1 removed, 1 link lost, 1 reworded, 1 marked, 1 added, 1 link gained" in text
        changes_by_ref = {row["Item"]: row["Change"] for row in read_csv(limits_project, "m.csv")}
        assert changes_by_ref["limits#AC-4"] == "removed"
        assert changes_by_ref["limits#AC-1"] == "reworded from: The third request gets 200."

    def test_moved_files_yield_no_change(self, limits_project):
        limits_project.run_git("mv", "tests/test_limits.py", "tests/test_quota.py")
        limits_project.run_git("mv", "specs", "docs")
        assert self.get_changes(limits_project) == []

    def test_named_spec_excludes_changes_of_other_specs(self, limits_project):
        limits_project.write_files(
            {"specs/other.md": make_spec("AC-9: Nine.")}
        ).commit_all().run_git("tag", "-f", "base")
        assert self.get_changes(limits_project, "other") == []
        limits_project.run_git("rm", "specs/other.md")
        assert self.get_changes(limits_project, "limits") == []
        assert self.get_changes(limits_project) == [("removed", "other#AC-9", "Nine.", "")]

    def test_base_without_specs_lists_items_as_added(self, repo):
        repo.commit_all("base").write_files({"specs/a.md": make_spec("AC-1: One.")})
        assert self.get_changes(repo) == [("added", "a#AC-1", "", "One.")]

    def test_missing_base_ref_exits_2(self, limits_project):
        assert (
            "git fetch"
            in limits_project.run_specproof(
                "report", "--base", "origin/main", expected_exit_code=2
            ).stderr
        )


# covers: output#AC-9
class TestSchemas:
    def test_committed_schemas_equal_generated_schemas(self):
        committed = {
            path.name: path.read_text(encoding="utf-8")
            for path in (PROJECT_ROOT / "schemas").iterdir()
        }
        generated = {name: render_schema(model) for name, model in SCHEMAS.items()}
        assert committed == generated, "run: python -m specproof.reporters.schemas"

    @pytest.mark.parametrize(
        ("name", "command"), [("report", ["report", "--base", "base"]), ("findings", ["check"])]
    )
    def test_json_output_validates_against_schema(self, markup_project, name, command):
        schema = json.loads((PROJECT_ROOT / f"schemas/{name}.schema.json").read_bytes())
        output = json.loads(
            markup_project.run_specproof(
                *command, "--junit", "junit.xml", "--format", "json"
            ).stdout
        )
        jsonschema.validate(output, schema)
        assert output.keys() == schema["properties"].keys()

    def test_json_link_records_source_and_resolution(self, limits_project):
        limits_project.replace_text("tests/test_limits.py", "AC-1", "limits#AC-1")
        assert limits_project.get_matrix()["specs"][0]["criteria"][0]["links"] == [
            {
                "test": "tests/test_limits.py::test_third",
                "place": "comment",
                "line": 1,
                "resolution": "qualifier",
                "cue": "",
                "inferred": False,
            }
        ]

    def test_each_resolution_has_a_distinct_description(self):
        combinations = product(get_args(TagSource), get_args(Resolution))
        links = [
            Link(None, None, TagText("", 1, tag_source), resolution)
            for tag_source, resolution in combinations
        ]
        reasons = {describe_link(link).rpartition("; ")[2] for link in links}
        assert len(reasons) == len(get_args(Resolution))
