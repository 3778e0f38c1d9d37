import csv
import io
import json
import re
from html import unescape
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from specproof.reporters import findings, matrix
from specproof.reporters.source_urls import parse_remote
from specproof.text import escaping

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
FRAGMENTS = [
    *"\\`*_[]()<>|~&$@#+=-!:;.\"'1a \n\r\t\x1b\x9b\u202e中",
    "::",
    "##[",
    "&lt;",
    "www.",
    "://",
]
MARKUP_STRINGS = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
SEEDED = settings(derandomize=True, database=None, max_examples=300, deadline=None)
COMMANDS = [("check", name) for name in findings.FORMATS] + [
    ("report", name) for name in matrix.FORMATS
]


def get_output(repo, command, format):
    return repo.run_specproof(
        command, "--junit", "junit.xml", "--format", format, "--verbose"
    ).stdout


def get_visible_text(html):
    return unescape(html).replace("\u2060", "")


# covers: output#AC-12
class TestEscaping:
    @pytest.mark.parametrize(("command", "format"), COMMANDS)
    def test_no_escape_or_command_reaches_a_log(self, markup_project, command, format):
        text = get_output(markup_project, command, format)
        assert "onerror=alert(1)" in text
        assert not re.search(r"[\x1b\x9b\u202e]|##\[", text)
        commands = [line for line in text.splitlines() if line.lstrip().startswith("::")]
        assert all(re.match(r"::(error|warning) file=", line) for line in commands)
        assert bool(commands) == (format == "github")

    def test_json_and_xml_keep_their_structure(self, markup_project):
        assert "\x1b[31mred" in markup_project.get_matrix()["tests"][0]["name"]
        suite = ElementTree.fromstring(get_output(markup_project, "check", "junit").encode())
        assert not suite.findall(".//img")
        assert "file=tests/a%2Cb%25.test.js," in get_output(markup_project, "check", "github")
        results = json.loads(get_output(markup_project, "check", "sarif"))["runs"][0]["results"]
        assert not any("[link](" in result["message"]["text"] for result in results)

    @pytest.mark.parametrize("command", ["check", "report"])
    def test_markdown_output_escapes_user_markup(self, markup_project, command):
        html = GFM.render(get_output(markup_project, command, "markdown"))
        assert not re.search(r"<(img|a|b|h1|/script)\b|<strong>bold|@team", html)
        assert "[link](https://evil.example) **bold** | @team" in get_visible_text(html)

    def test_no_csv_cell_is_a_formula_under_either_separator(self, markup_project):
        text = get_output(markup_project, "report", "csv")
        for separator in ",;":
            cells = [
                cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row
            ]
            assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]

    @SEEDED
    @given(MARKUP_STRINGS)
    def test_any_text_is_one_markdown_cell_that_reads_as_typed(self, text):
        html = GFM.render(f"| A | B |\n| - | - |\n| {escaping.escape_markdown(text)} | end |")
        cell, last = re.findall("<td>(.*)</td>", html)
        assert last == "end" and "<" not in cell
        assert get_visible_text(cell) == escaping.escape_single_line(text).strip()

    @SEEDED
    @given(MARKUP_STRINGS)
    def test_any_text_is_safe_in_a_log_and_exact_in_json(self, text):
        assert not re.search(
            r"(?m)^\s*::|##\[|[\r\x1b\x9b\u202e]", escaping.escape_control_characters(text)
        )
        assert json.loads(escaping.encode_json(text)) == text


# covers: output#AC-12
class TestRemote:
    @pytest.mark.parametrize(
        ("remote", "blobs"),
        [
            ("git@github.com:shop/api.git", "https://github.com/shop/api/blob"),
            ("git@github.com-work:shop/api", "https://github.com/shop/api/blob"),
            ("ssh://git@ssh.github.com:443/shop/api.git", "https://github.com/shop/api/blob"),
            ("https://x:se@cr/et@github.com/shop/api/", "https://github.com/shop/api/blob"),
            ("https://gitlab.com/a/b/c.git?token=secret", "https://gitlab.com/a/b/c/-/blob"),
            ("http://gitlab.example:8080/a/b.git", "http://gitlab.example:8080/a/b/-/blob"),
            ("https://git.example/a/b.git", None),
            ("javascript://github.com/a/b", None),
            ("../github.com/a/b", None),
        ],
    )
    def test_parse_remote_returns_blob_url_without_credentials(self, remote, blobs):
        assert (parse_remote(remote) or (None, None))[1] == blobs

    def test_source_urls_omit_credentials_and_changed_files(self, limits_project):
        limits_project.run_git(
            "remote", "add", "origin", "https://user:s3cret@code.example/shop/api.git"
        )
        limits_project.replace_text("tests/test_limits.py", "health()\n", "health() \n")
        env = {"CI_SERVER_URL": "https://code.example"}
        limits_project.run_specproof(
            "report", "-o", "m.md", "-o", "m.html", env=env, expected_exit_code=0
        )
        blobs = (
            f"https://code.example/shop/api/-/blob/{limits_project.run_git('rev-parse', 'HEAD')}/"
        )
        assert f"({blobs}specs/limits.md?plain=1#L12)" in limits_project.read_file("m.md")
        assert f"{blobs}tests" not in limits_project.read_file("m.md")
        assert "s3cret" not in limits_project.read_file("m.md") + limits_project.read_file("m.html")


# covers: output#AC-11
class TestCustomTemplates:
    @staticmethod
    def render_html(repo, files, exit_code):
        repo.write_files({"specproof.toml": 'templates = "own"', **files})
        return repo.run_specproof("report", "--format", "html", expected_exit_code=exit_code)

    def test_one_file_is_replaced_and_the_rest_kept(self, limits_project):
        page = self.render_html(
            limits_project, {"own/report/theme.css": "a{#x{{--mine: red}}"}, 0
        ).stdout
        assert "a{#x{{--mine: red}}" in page and "light-dark(" not in page
        assert "1 gap in 4 criteria" in page

    @pytest.mark.parametrize(
        "template", ["{{ cycler.__init__.__globals__ }}", "{% if %}", "{{ headlin }}"]
    )
    def test_template_error_names_its_line(self, limits_project, template):
        result = self.render_html(limits_project, {"own/report/page.html": f"<p>\n{template}"}, 2)
        assert "own/report/page.html:2: " in result.stderr

    def test_missing_template_directory_exits_2(self, limits_project):
        assert (
            "own: the `templates` setting names no directory"
            in self.render_html(limits_project, {}, 2).stderr
        )

    def test_template_symlink_outside_project_is_rejected(self, limits_project, tmp_path):
        (tmp_path / "private.txt").write_text("private")
        (limits_project.root / "own/report").mkdir(parents=True)
        (limits_project.root / "own/report/theme.css").symlink_to(tmp_path / "private.txt")
        assert "must be inside the project" in self.render_html(limits_project, {}, 2).stderr
