import json
import re
import shutil

import pytest
import yaml
from junitparser import JUnitXml

from specproof.reporters.findings import FORMATS

from support.repository import PROJECT_ROOT, require_program


def run_check(repo, format, **options):
    return repo.run_specproof(
        "check", "--junit", "junit.xml", "--format", format, expected_exit_code=1, **options
    ).stdout


# covers: output#AC-3
class TestFormats:
    @pytest.mark.parametrize("format", FORMATS)
    def test_format_with_gap_names_it_and_exits_1(self, limits_project, format):
        assert "limits#AC-3 has no test" in run_check(limits_project, format)

    def test_github_format_prints_annotation(self, limits_project):
        assert run_check(limits_project, "github").startswith(
            "::error file=specs/limits.md,line=12,title=specproof untested-criterion"
            "::limits#AC-3 has no test%0Atag a test "
        )

    def test_many_findings_stay_within_github_limits(self, large_project):
        large_project.write_files(
            {"tests/test_typo.py": "# covers: s1#AC-99\ndef test_a():\n    assert a()\n"}
        )
        result = large_project.run_specproof(
            "check", "--format", "github", "-o", "-", "-o", "out.md", expected_exit_code=1
        )
        commands = [line for line in result.stdout.splitlines() if line.startswith("::")]
        assert [line.split()[0] for line in commands] == ["::error"] * 10 + ["::warning"] * 10
        assert any("AC-99" in line for line in commands)
        assert 50_000 < len(large_project.read_file("out.md").encode()) <= 65_000
        assert "Shortened" in large_project.read_file("out.md")

    def test_sarif_has_what_code_scanning_requires(self, limits_project):
        log = json.loads(run_check(limits_project, "sarif"))
        assert log["version"] == "2.1.0" and log["$schema"]
        (run,) = log["runs"]
        rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
        assert [result["level"] for result in run["results"]] == ["error", "error", "warning"]
        for result in run["results"]:
            rule = rules[result["ruleId"]]
            assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
            assert result["message"]["text"]
            assert result["partialFingerprints"]["primaryLocationLineHash"]
        assert run["results"][0]["locations"][0]["physicalLocation"] == {
            "artifactLocation": {"uri": "specs/limits.md"},
            "region": {"startLine": 12, "startColumn": 1, "endLine": 12, "endColumn": 31},
        }

    def test_fingerprints_are_unique_and_survive_a_moved_line(self, limits_project):
        before = json.loads(run_check(limits_project, "gitlab"))
        limits_project.replace_text("specs/limits.md", "# Limits\n", "# Limits\n\nMore prose.\n")
        after = json.loads(run_check(limits_project, "gitlab"))
        assert after[0]["location"] == {"path": "specs/limits.md", "lines": {"begin": 14}}
        assert [issue["severity"] for issue in after] == ["major", "major", "minor"]
        assert [issue["fingerprint"] for issue in after] == [
            issue["fingerprint"] for issue in before
        ]
        assert len({issue["fingerprint"] for issue in after}) == 3

    @pytest.mark.parametrize("format", ["github", "sarif", "gitlab", "junit"])
    def test_paths_start_at_the_git_root(self, repo, format):
        spec = "# A\n\n## Acceptance criteria\n\n- AC-1: One.\n"
        repo.write_files({"api/specproof.toml": "", "api/specs/a.md": spec})
        assert (
            "api/specs/a.md"
            in repo.run_specproof(
                "check", "--format", format, cwd="api", expected_exit_code=1
            ).stdout
        )

    def test_junit_output_read_as_report_changes_no_status(self, limits_project):
        limits_project.run_specproof(
            "check", "--junit", "junit.xml", "-o", "findings.xml", expected_exit_code=1
        )
        (suite,) = JUnitXml.fromfile(str(limits_project.root / "findings.xml"))
        assert [type(case.result[0]).__name__ for case in suite] == [
            "Failure",
            "Failure",
            "Skipped",
        ]
        both = limits_project.get_statuses("--junit", "junit.xml", "--junit", "findings.xml")
        assert both == limits_project.get_statuses("--junit", "junit.xml")


# covers: output#AC-4
class TestRecipes:
    def test_hooks_run_under_pre_commit(self, limits_project, tmp_path):
        manifest = shutil.copy(PROJECT_ROOT / ".pre-commit-hooks.yaml", tmp_path)
        env = {"PRE_COMMIT_HOME": str(tmp_path / "home")}
        assert (
            limits_project.run_command(
                require_program("pre-commit"), "validate-manifest", manifest, env=env
            ).returncode
            == 0
        )
        # The installed specproof stands in for the one that pre-commit would download and build.
        hooks = yaml.safe_load((PROJECT_ROOT / ".pre-commit-hooks.yaml").read_bytes())
        local = {"repo": "local", "hooks": [hook | {"language": "system"} for hook in hooks]}
        limits_project.write_files(
            {".pre-commit-config.yaml": yaml.dump({"repos": [local]})}
        ).commit_all()
        result = limits_project.run_command(require_program("pre-commit"), "run", env=env)
        assert result.returncode == 1
        assert re.search(r"specproof check\.+Failed", result.stdout)
        assert re.search(r"specproof lint\.+Passed", result.stdout)
