"""The parts of the HTML report that need no browser."""

import re
import shutil
import tomllib
from types import SimpleNamespace

import pytest

from specproof.model import results
from specproof.reporters.matrix.stack_frames import FrameResolver

from support.repository import PROJECT_ROOT, make_spec

TEMPLATES = PROJECT_ROOT / "templates/report"
PATHS = [
    "api.py", "tests/test_api.py", "a/api_test.go", "b/api_test.go", "web/test/api.test.ts",
    "src/test/java/shop/ApiTest.java", "src/main/java/shop/Assert.java", "index.js",
]  # fmt: skip


def render_html(repo, expected_exit_code=0):
    return repo.run_specproof("report", "--format", "html", expected_exit_code=expected_exit_code)


# covers: html-report#AC-2
@pytest.mark.parametrize(
    ("trace", "test_path", "expected_frames"),
    [
        ("api.py:3: in get\ntests/test_api.py:9: Error", PATHS[1], [(PATHS[1], 9), ("api.py", 3)]),
        ('File "C:\\ci\\tests\\test_api.py", line 7, in test', PATHS[1], [(PATHS[1], 7)]),
        ("    api_test.go:12: got 1", PATHS[3], [(PATHS[3], 12)]),
        ("    api_test.go:12: got 1", None, []),
        (" ❯ test/api.test.ts:5:9\n at /ci/node_modules/index.js:1:1", PATHS[4], [(PATHS[4], 5)]),
        ("at X.<anonymous> (file:///ci/web/test/api.test.ts:7:13)", PATHS[4], [(PATHS[4], 7)]),
        (
            "at org.junit.Assert.fail(Assert.java:89)\nat app//shop.ApiTest$A.b(ApiTest.java:21)",
            PATHS[5],
            [(PATHS[5], 21)],
        ),
    ],
)
def test_stack_frames_resolve_to_project_files(trace, test_path, expected_frames):
    case = results.TestCaseResult("test", "", "failed", trace=trace)
    assert (
        FrameResolver(SimpleNamespace(paths=PATHS)).find_frames(case, test_path) == expected_frames
    )


# covers: html-report#AC-9
class TestLocale:
    @pytest.mark.parametrize(
        ("text", "settings", "locale", "expected_text"),
        [
            ("超限时返回 429。", "", "zh", "1 条验收标准中有 1 处缺口"),
            ("上限を超えると 429 を返す。", "", "ja", "テストのない受け入れ基準"),
            ("超限时返回 429。", 'locale = "en"', "en", "1 gap in 1 criterion"),
            ("It gets 429.", 'locale = "zh-CN"', "zh-CN", "没有测试的验收标准"),
        ],
    )
    def test_language_follows_specs_or_setting(self, repo, text, settings, locale, expected_text):
        repo.write_files({"specs/a.md": make_spec(f"AC-1: {text}"), "specproof.toml": settings})
        html = render_html(repo).stdout
        assert f'<html lang="{locale}">' in html and expected_text in html

    def test_unknown_locale_needs_a_file(self, limits_project):
        settings = 'locale = "de"\ntemplates = "own"'
        limits_project.write_files({"specproof.toml": settings, "own/.keep": ""})
        assert "report/locales/de.toml" in render_html(limits_project, 2).stderr
        limits_project.write_files({"own/report/locales/de.toml": 'Clear = "<Leeren>"'})
        assert "&lt;Leeren&gt;</button>" in render_html(limits_project).stdout

    @pytest.mark.parametrize("locale", ["ja", "zh"])
    def test_every_message_is_translated(self, locale):
        translations = tomllib.loads((TEMPLATES / f"locales/{locale}.toml").read_text())
        source = "".join(path.read_text() for path in TEMPLATES.glob("*.*"))
        assert set(re.findall(r'translate\("([^"]+)"', source)) <= translations.keys()
        for message, translation in translations.items():
            assert set(re.findall(r"\{\w+}", message)) == set(re.findall(r"\{\w+}", translation))


# covers: html-report#AC-10
def test_single_script_of_0_1_0_is_rejected(limits_project):
    limits_project.write_files({"specproof.toml": 'templates = "own"', "own/report/.keep": ""})
    script = PROJECT_ROOT / "tests/data/format_1/templates/report/parts.js"
    shutil.copy(script, limits_project.root / "own/report")
    assert "own/report/parts.js: this script has no" in render_html(limits_project, 2).stderr
