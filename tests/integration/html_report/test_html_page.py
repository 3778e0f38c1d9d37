"""The HTML report, driven in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.integration


def locate_row(page, ref):
    return page.locator(f'[data-at="{ref}"]')


# covers: output#AC-10
class TestPage:
    def test_report_lists_gaps_then_items_with_evidence(self, open_report, limits_project):
        limits_project.run_git("remote", "add", "origin", "git@github.com:shop/api.git")
        page = open_report(limits_project, "--junit", "junit.xml")
        expect(page.locator("#untested .id")).to_have_text(["limits#AC-3"])
        expect(page.locator("#failing .id")).to_have_text(["limits#AC-2"])
        expect(page.locator("#orphans li")).to_contain_text(["test_health"])
        expect(page.locator(".item .id")).to_have_text(
            ["REQ-1", "AC-1", "AC-2", "AC-4", "REQ-2", "AC-3"]
        )
        expect(locate_row(page, "limits#AC-2").locator("pre")).to_have_text("assert 200 == 429")
        expect(locate_row(page, "limits#AC-2")).to_contain_text("tag in a comment")
        expect(locate_row(page, "limits#AC-4")).to_contain_text("waived: in memory for now")
        commit = limits_project.run_git("rev-parse", "HEAD")
        expect(page.get_by_role("link", name="tests/test_limits.py:6")).to_have_attribute(
            "href", f"https://github.com/shop/api/blob/{commit}/tests/test_limits.py#L6"
        )

    def test_search_and_filter_by_keyboard_survive_a_reload(self, open_report, limits_project):
        page = open_report(limits_project, "--junit", "junit.xml")
        expect(page.locator("#search")).to_be_visible()
        page.keyboard.press("/")
        page.keyboard.insert_text("密钥")
        page.reload()
        expect(page.locator(".item .id")).to_have_text(["REQ-2", "AC-3"])
        expect(page.locator("#failing")).to_be_hidden()
        page.fill("#search", "(nothing")
        expect(page.locator("#notice")).to_have_text("Nothing matches.")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="1 passed").press("Enter")
        page.reload()
        expect(page.locator(".item .id")).to_have_text(["REQ-1", "AC-1"])
        expect(page.locator("#untested")).to_be_hidden()

    def test_grid_has_a_cell_for_each_link(self, open_report, limits_project):
        page = open_report(limits_project, "--junit", "junit.xml")
        page.get_by_role("button", name="Grid").click()
        page.reload()
        expect(page.locator("thead th span")).to_have_text(["test_third", "test_fourth"])
        expect(page.locator("td")).to_have_text(["✓", "", "", "✗", "", "", "", ""])

    def test_row_link_in_large_report_focuses_the_row(self, open_report, large_project):
        page = open_report(large_project)
        expect(page.locator("#orphans .count")).to_have_text("5,000")
        assert page.locator("body *").count() < 1000
        assert (large_project.root / "matrix.html").stat().st_size < 300_000
        page.locator("#untested .more").click()
        expect(page.locator("#untested li")).to_have_count(104)
        page.fill("#search", "s9#AC-47")
        page.locator("#untested .id").click()
        page.reload()
        expect(locate_row(page, "s9#AC-47")).to_be_in_viewport()
        expect(locate_row(page, "s9#AC-47")).to_be_focused()

    def test_bold_words_are_shown_and_globs_kept(self, open_report, limits_project):
        limits_project.replace_text(
            "specs/limits.md", "The third request", "**Given** src/**/a/**, it"
        )
        expect(
            locate_row(open_report(limits_project), "limits#AC-1").locator(".text")
        ).to_have_text("Given src/**/a/**, it gets 200.")

    def test_base_option_shows_previous_text(self, open_report, limits_project):
        limits_project.replace_text("specs/limits.md", "gets 200.", "gets 204.")
        page = open_report(limits_project, "--base", "base")
        expect(page.locator("#changes del")).to_have_text("The third request gets 200.")

    def test_narrow_dark_viewport_fits_and_prints_light(self, open_report, markup_project):
        phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
        page = open_report(markup_project, "--junit", "junit.xml", **phone)
        page.get_by_role("button", name="Grid").click()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("body")).to_have_css("color", "rgb(230, 234, 240)")
        page.emulate_media(media="print")
        expect(page.locator("body")).to_have_css("color", "rgb(23, 28, 36)")
        page.emulate_media(media="screen")
        page.get_by_role("button", name="Light theme").click()
        expect(page.locator("body")).to_have_css("color", "rgb(23, 28, 36)")

    def test_gaps_show_with_no_script(self, open_report, limits_project):
        text = open_report(limits_project, java_script_enabled=False).inner_text("body")
        assert "limits#AC-3 没有密钥的请求得到 401。" in text and "test_health" in text


# covers: output#AC-12
def test_markup_stays_text(open_report, markup_project):
    page = open_report(markup_project, "--junit", "junit.xml")
    for section in ("#untested", "#orphans", ".item pre"):
        expect(page.locator(section).first).to_contain_text("</script><img src=x onerror=alert(1)>")
    assert page.locator("img, .item b").count() == 0
