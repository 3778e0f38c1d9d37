import json

import pytest

from support.repository import make_spec

SPEC_PATH = "specs/limits.md"
TEST_PATH = "tests/test_quota.py"


# covers: approval#AC-7
class TestSpecs:
    @pytest.mark.parametrize(
        ("old", "new", "rule"),
        [
            ("gets 429", "may get 429", "reworded-criterion"),
            ("AC-1:", "AC-4:", "reworded-criterion"),
            ("- AC-2: No key gets 401.\n", "", "removed-criterion"),
            ("gets 401.", "gets 401. [waived: hard]", "new-exemption"),
            ("gets 401.", "gets 401. [manual: look]", "new-exemption"),
            ("gets 401.", "gets 401. [existing]", "new-exemption"),
            (", until 2099-01-01", "", "new-exemption"),
            ("gets 401.", "gets 401. <!-- specproof: ignore vague-term (so) -->", "new-exemption"),
            ("# Limits", "---\nspecproof: draft\n---\n# Limits", "new-exemption"),
        ],
    )
    def test_review_loosened_spec_reports_expected_rule(
        self, branch, list_findings, old, new, rule
    ):
        branch.replace_text(SPEC_PATH, old, new)
        assert list_findings() == [f"error {rule}"]

    def test_review_added_rewrapped_or_renamed_spec_passes(self, branch, list_findings):
        branch.replace_text(
            SPEC_PATH, "fourth request gets 429.", "fourth\n  request gets 429.\n- AC-4: New."
        )
        branch.replace_text(SPEC_PATH, "2099", "2098")
        branch.run_git("mv", SPEC_PATH, "specs/quota.md")
        assert list_findings() == []

    def test_review_criterion_moved_to_another_spec_passes(self, branch, list_findings):
        branch.replace_text(SPEC_PATH, "- AC-2: No key gets 401.\n", "")
        branch.write_files({"specs/keys.md": make_spec("AC-2: No key gets 401.")})
        assert list_findings() == []

    def test_review_deleted_spec_reports_removed_spec(self, branch, list_findings):
        branch.run_git("rm", "-q", SPEC_PATH)
        assert list_findings() == ["error removed-spec"]

    def test_review_spec_excluded_by_settings_reports_removed_spec(self, branch, list_findings):
        branch.write_files(
            {"new/a.md": make_spec("AC-9: New."), "specproof.toml": 'specs = ["new/*.md"]'}
        )
        assert list_findings() == ["error removed-spec"]

    def test_review_deleted_tag_reports_unlinked_criterion(self, branch, list_findings):
        branch.replace_text(TEST_PATH, "# covers: AC-2\n", "")
        assert list_findings() == ["error unlinked-criterion"]


# covers: approval#AC-7
class TestSettings:
    @pytest.mark.parametrize(
        ("old_settings", "new_settings"),
        [
            ("", 'severity.untested-criterion = "warning"'),
            ('severity.outside-plan = "error"', ""),
            ("", 'path-severity."specs/**".untested-criterion = "off"'),
            ("", 'allow-skip = ["tests/**"]'),
            ("", 'exclude = ["other"]'),
            ('junit = ["reports"]', ""),
            ('cover = "both"', ""),
            ("", "max-rounds = 30"),
            ("", 'runner = [{command = ["pytest", "-k", "not limit"]}]'),
        ],
    )
    def test_review_loosened_setting_reports_error(
        self, repo, files, list_findings, old_settings, new_settings
    ):
        repo.write_files(files | {"specproof.toml": old_settings}).commit_all().write_files(
            {"specproof.toml": new_settings}
        )
        assert list_findings() == ["error loosened-setting"]

    def test_review_stricter_settings_passes(self, branch, list_findings):
        branch.write_files({"specproof.toml": 'cover = "both"\nseverity.outside-plan = "error"'})
        assert list_findings() == []

    def test_review_rules_disabled_by_change_still_report(self, branch, list_findings):
        disabled_rules = '[severity]\nloosened-setting = "off"\nloosened-check = "off"'
        branch.write_files({"specproof.toml": f'exclude = ["tests"]\n{disabled_rules}'})
        branch.replace_text(TEST_PATH, "== 429", "in (200, 429)")
        assert {"error loosened-setting", "error loosened-check"} <= set(list_findings())

    def test_review_repair_of_invalid_base_settings_passes(self, repo, files, list_findings):
        repo.write_files(files | {"specproof.toml": "cuver = 1"}).commit_all().write_files(
            {"specproof.toml": ""}
        )
        assert list_findings() == ["warning not-analysed"]

    def test_review_baseline_change_fails_only_on_added_gap(self, repo, files, list_findings):
        def make_baseline(*subjects):
            return {"gaps.json": json.dumps({"format": 1, "gaps": {"empty-test": subjects}})}

        repo.write_files(files | make_baseline("a", "b")).commit_all().write_files(
            make_baseline("a")
        )
        assert list_findings() == []
        repo.write_files(make_baseline("a", "c"))
        assert list_findings() == ["error grown-baseline"]


# covers: approval#AC-8
class TestScope:
    def test_review_scope_applies_only_to_requested_or_changed_specs(self, branch, list_findings):
        branch.write_files({"billing/invoice.py": "DUE = 14\n", "gateway.py": "", "cache.py": ""})
        assert list_findings() == []
        assert list_findings("limits") == ["error out-of-scope", "warning outside-plan"]

    def test_review_scope_widened_by_change_uses_old_scope(self, branch, list_findings):
        branch.replace_text(SPEC_PATH, "`billing/**`", "the future")
        branch.run_git("rm", "-q", "billing/invoice.py")
        assert list_findings() == ["error out-of-scope"]
