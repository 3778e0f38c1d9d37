"""Start-up time depends on the number of imported modules, so frequent commands have a budget."""

import json
import sys
import time

import pytest

from support.sample_project import PASSING_FILES

# Runs specproof, then prints the names of its imported modules as the last line.
LIST_MODULES_SCRIPT = """
import atexit, sys
atexit.register(lambda: print(*(name for name in sys.modules if name.startswith("specproof"))))
from specproof.__main__ import main
main()
"""


def list_imported_modules(repo, *arguments, stdin=""):
    result = repo.run_command(sys.executable, "-c", LIST_MODULES_SCRIPT, *arguments, stdin=stdin)
    assert result.returncode == 0, result.stdout + result.stderr
    return sorted(result.stdout.splitlines()[-1].split())


# covers: robustness#AC-5
def test_warm_check_stays_within_module_budget(repo):
    repo.write_files(PASSING_FILES)
    time.sleep(2.1)  # The cache revalidates any file that changed in the last two seconds.
    repo.run_specproof("check", expected_exit_code=0)
    modules = list_imported_modules(repo, "check")
    assert len(modules) <= 75, "\n".join(modules)
    assert [name for name in modules if name.startswith("specproof.symbolic")] == []


# covers: workflow#AC-7
@pytest.mark.parametrize(
    ("tool_name", "tool_input"), [("Edit", {"file_path": "app.py"}), ("Bash", {"command": "ls"})]
)
def test_hook_run_stays_within_module_budget(repo, tool_name, tool_input):
    repo.write_files(PASSING_FILES).run_specproof("approve", "limit", expected_exit_code=0)
    tool_call = json.dumps({"tool_name": tool_name, "tool_input": tool_input})
    modules = list_imported_modules(repo, "hook", "run", stdin=tool_call)
    assert len(modules) <= 15, "\n".join(modules)
