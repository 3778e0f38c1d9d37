import pytest

from support.repository import require_program

pytestmark = pytest.mark.integration


# covers: approval#AC-5
@pytest.mark.parametrize(
    ("language", "program", "arguments"),
    [
        ("python", "ruff", "format --isolated --no-cache ."),
        ("python", "ruff", "format --no-cache --line-length 30 --config indent-width=2 ."),
        ("python", "ruff", "format --no-cache --config format.quote-style='single' ."),
        ("python", "ruff", "check -n --select I --config lint.isort.length-sort=true --fix ."),
        ("javascript", "prettier", "--write test specs .specproof"),
        ("javascript", "prettier", "--write --print-width 30 --use-tabs --trailing-comma all ."),
        ("javascript", "prettier", "--write --no-semi --single-quote --arrow-parens avoid ."),
        ("go", "gofmt", "-w ."),
    ],
)
def test_approval_after_formatter_run_stays_valid(
    open_approved_project, language, program, arguments
):
    project = open_approved_project(language)
    result = project.run_command(require_program(program), *arguments.split())
    assert result.returncode == 0, result.stderr
    assert project.run_git("status", "--porcelain")
    project.run_specproof("check", expected_exit_code=0)
