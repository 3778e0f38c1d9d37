"""`specproof run`, with pytest or a script as the runner."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support.repository import PROJECT_ROOT, TEST_ENVIRONMENT, make_spec
from support.run_projects import commit_base, run_for_findings, write_run_project

RED_ON_BASE = ("limit", "--stage", "red", "--base", "base")
REPORT = (
    '<testsuite><testcase classname="tests.test_api" name="test_over_limit"/>'
    '<testcase classname="tests.test_api.TestWithin" name="test_within_limit"/></testsuite>'
)
WRITE_REPORT = f"open('out.xml', 'w').write({REPORT!r})"


@pytest.fixture
def project(repo, monkeypatch):
    monkeypatch.setitem(TEST_ENVIRONMENT, "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write_run_project(repo, "pytest")
    return repo.commit_all()


def configure_script(project, script, *arguments):
    """Make the Python code `script` the project's runner."""
    command = json.dumps([sys.executable, "-c", script, *arguments])
    project.write_files({"specproof.toml": f'[[runner]]\ncommand = {command}\njunit = "out.xml"\n'})


def create_environment(project, *path_entries):
    """Create `.venv` with a `.pth` file of `path_entries`, and return its site-packages."""
    directory = project.root / ".venv"
    venv.create(directory, symlinks=True)
    site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": directory}))
    (site_packages / "project.pth").write_text("\n".join(map(str, path_entries)))
    return site_packages


def list_stale_messages(project, directory=".specproof/run"):
    findings = project.get_findings("check", "--junit", directory)
    return [finding["message"] for finding in findings if finding["rule"] == "stale-report"]


# covers: running#AC-3
class TestPytestEnvironment:
    def test_example_passes_with_a_broken_pytest_on_path(self, repo, tmp_path):
        shutil.copytree(PROJECT_ROOT / "examples/rate-limit", repo.root, dirs_exist_ok=True)
        (tmp_path / "pytest").write_text("#!/bin/sh\nexit 127\n")
        (tmp_path / "pytest").chmod(0o755)
        result = repo.run_specproof("run", expected_exit_code=0, env={"PATH": str(tmp_path)})
        assert "4 passed, 1 untested" in result.stdout
        assert "✓ test_keys_are_counted_apart" in result.stderr

    def test_virtual_environment_is_used_without_activation(self, project):
        site_packages = create_environment(project, sysconfig.get_path("purelib"))
        (site_packages / "only_in_environment.py").touch()
        project.replace_text("api.py", "def ", "import only_in_environment\ndef ")
        assert "2 passed" in project.run_specproof("run", expected_exit_code=0).stdout

    def test_virtual_environment_without_pytest_gives_install_command(self, project):
        create_environment(project.write_files({"uv.lock": ""}))
        assert "`uv add --dev pytest`" in project.run_specproof("run", expected_exit_code=2).stderr


# covers: running#AC-4
class TestGivenCommand:
    def test_known_runner_gains_report_options(self, project):
        command = ("--", "pytest", "-k", "over_limit")
        findings = run_for_findings(project, "limit", *command, expected_exit_code=1)
        assert ("not-run-criterion", "limit#AC-2") in findings

    def test_configured_arguments_reach_the_program_unexpanded(self, project):
        configure_script(project, f"import sys; print(sys.argv[1:]); {WRITE_REPORT}", "$HOME; *")
        result = project.run_specproof("run", expected_exit_code=0)
        assert "['$HOME; *']" in result.stderr
        assert "$HOME" not in result.stdout


# covers: running#AC-5
class TestSelection:
    def test_red_stage_omits_unlinked_tests(self, project):
        project.replace_text("api.py", "429", "200")
        project.replace_text("tests/test_api.py", "test_legacy", "test_over_limit_legacy")
        findings = run_for_findings(project, "--stage", "red", expected_exit_code=0)
        assert ("fails-as-expected", "limit#AC-1") in findings
        assert "legacy" not in project.read_file(".specproof/run/pytest.xml")

    def test_inherited_test_runs_in_its_subclass(self, project):
        mixin = """
            class Contract:
                # covers: other#AC-1
                def test_status(self):
                    assert self.get_status() == 200
        """
        subclass = """
            from test_contract import Contract

            class TestServer(Contract):
                def get_status(self):
                    return 500
        """
        project.write_files(
            {
                "specs/other.md": make_spec("AC-1: It gets 200."),
                "tests/test_contract.py": mixin,
                "tests/test_server.py": subclass,
            }
        )
        findings = run_for_findings(project, "--covers", "other#AC-1", expected_exit_code=1)
        assert ("failed-criterion", "other#AC-1") in findings

    def test_criterion_with_no_test_fails_without_a_run(self, project):
        project.replace_text("specs/limit.md", "[existing]\n", "[existing]\n- AC-3: It logs.\n")
        findings = run_for_findings(project, "--covers", "AC-3", expected_exit_code=1)
        assert ("untested-criterion", "limit#AC-3") in findings


# covers: running#AC-6
@pytest.mark.parametrize(
    ("arguments", "settings", "expected_message"),
    [
        (["--base", "main"], "", "add --stage red"),
        (["--covers", "AC-9"], "", "`AC-9` names no spec"),
        (["--"], "", "must be followed by the command"),
        (["--", "make", "test"], "", "make is not a known test runner"),
        ([], 'exclude = ["tests"]', "no test runner was detected"),
        ([], "[[runner]]\ncommand = []", "must start with a program"),
        ([], '[[runner]]\ncommand = "pytest -q"', "runner.0.command"),
        ([], '[[runner]]\ncommand = ["pytest"]\ndirectory = ".."', "not a directory of the"),
        ([], '[[runner]]\ncommand = ["absent"]\njunit = "out.xml"', "cannot start absent"),
        ([], '[[runner]]\ncommand = ["true"]\njunit = "out.xml"', "wrote no JUnit report"),
    ],
)
def test_run_without_evidence_is_input_error(project, arguments, settings, expected_message):
    project.write_files({"specproof.toml": settings, "out.xml": REPORT})
    assert expected_message in project.run_specproof("run", *arguments, expected_exit_code=2).stderr


# covers: running#AC-7
class TestWholeSuite:
    def test_failure_under_another_spec_is_error(self, project):
        project.write_files({"specs/other.md": make_spec("AC-1: It is old.")})
        project.replace_text(
            "tests/test_api.py", "def test_leg", "# covers: other#AC-1\ndef test_leg"
        )
        findings = run_for_findings(
            project, "limit", expected_exit_code=1, env={"UNTAGGED_FAILS": ""}
        )
        assert findings == {("failed-test", "tests/test_api.py::test_legacy")}

    def test_file_with_no_runner_is_reported(self, project):
        project.write_files(
            {"spec/a_spec.rb": "describe 'a' do\n  it('b') { expect(a).to eq 1 }\nend"}
        )
        findings = run_for_findings(project, expected_exit_code=0)
        assert ("undetected-runner", "spec/a_spec.rb") in findings

    def test_runner_failure_with_passing_report_is_error(self, project):
        configure_script(project, f"{WRITE_REPORT}; exit(3)")
        assert "exited 3" in project.run_specproof("run", expected_exit_code=1).stdout
        assert json.loads(project.read_file(".specproof/run/manifest.json"))["passed"] is False

    def test_edit_with_same_size_and_time_is_executed(self, project):
        project.run_specproof("run", expected_exit_code=0)
        status = (project.root / "api.py").stat()
        project.replace_text("api.py", "429", "200")
        os.utime(project.root / "api.py", ns=(status.st_atime_ns, status.st_mtime_ns))
        assert ("failed-criterion", "limit#AC-1") in run_for_findings(project, expected_exit_code=1)


# covers: running#AC-8
class TestDigests:
    @pytest.mark.parametrize(
        ("script", "stale_path"),
        [
            ("touch -d '+1 hour' api.py; touch notes.md matrix.html; rm out.xml", None),
            ("echo >> api.py; touch -d '1 day ago' api.py", "api.py"),
            ("echo 5 > limit.txt", "limit.txt"),
            ("rm api.py", "api.py"),
            ("echo >> copy/out.xml", "copy/out.xml"),
        ],
    )
    def test_content_decides_staleness_of_a_copy(self, project, script, stale_path):
        configure_script(project, WRITE_REPORT)
        project.run_specproof("run", expected_exit_code=0)
        assert (
            project.run_command("sh", "-ec", f"cp -r .specproof/run copy; {script}").returncode == 0
        )
        paths = [message.split()[0] for message in list_stale_messages(project, "copy")]
        assert paths == ([stale_path] if stale_path else [])

    def test_edit_during_the_run_is_stale(self, project):
        configure_script(project, f"{WRITE_REPORT}; open('api.py', 'a').write('# edit')")
        assert ("stale-report", ".specproof/run") in run_for_findings(project, expected_exit_code=1)

    @pytest.mark.parametrize("has_git", [True, False])
    def test_rewritten_output_file_is_not_stale(self, project, tmp_path, has_git):
        if not has_git:
            shutil.rmtree(project.root / ".git")
        configure_script(project, f"{WRITE_REPORT}; open('.coverage', 'w').write('new')")
        project.write_files({".coverage": "old"})
        result = project.run_specproof("run", env={"XDG_CACHE_HOME": str(tmp_path)})
        assert result.returncode == 0, result.stdout

    def test_edit_in_a_nested_repository_is_stale(self, project):
        configure_script(project, WRITE_REPORT)
        project.write_files({"library/limit.txt": "3"}).run_git("init", "-q", "library")
        project.run_specproof("run", expected_exit_code=0)
        project.write_files({"library/limit.txt": "5"})
        assert list_stale_messages(project)[0].startswith("library/limit.txt changed")


# covers: running#AC-9
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_stops_children_and_leaves_no_report(project, signal_number):
    child = (
        "import signal as s; s.signal(s.SIGINT, s.SIG_IGN); print('ready', flush=True); s.pause()"
    )
    start_child = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', sys.argv[1]])"
    configure_script(project, f"{WRITE_REPORT}; {start_child}; import time; time.sleep(300)", child)
    with subprocess.Popen(
        [sys.executable, "-m", "specproof", "run"],
        cwd=project.root,
        env=TEST_ENVIRONMENT,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"ready\n" in process.stderr
        process.send_signal(signal_number)
        # The pipe reaches its end only when the child, which inherited it, has exited.
        assert b"interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert os.listdir(project.root / ".specproof/run") == [".gitignore"]
    assert not (project.root / "out.xml").exists()


class TestRedOnBase:
    # covers: running#AC-10
    def test_tests_fail_on_base_and_work_tree_is_unchanged(self, project):
        commit_base(project, "api.py", "429", "200")
        status = project.run_git("status", "--porcelain")
        findings = run_for_findings(project, *RED_ON_BASE, expected_exit_code=0)
        assert ("fails-as-expected", "limit#AC-1") in findings
        assert project.run_git("status", "--porcelain") == status
        assert "from --base" in list_stale_messages(project)[0]

    # covers: running#AC-10
    def test_weak_test_is_error(self, project):
        commit_base(project, "api.py", "429", "200")
        project.replace_text("tests/test_api.py", "== 429", ">= 200")
        findings = run_for_findings(project, *RED_ON_BASE, expected_exit_code=1)
        assert ("nothing-fails", "limit") in findings

    # covers: running#AC-11
    @pytest.mark.parametrize("uses_finder", [False, True])
    def test_editable_install_is_redirected(self, project, uses_finder):
        source = project.root / "lib"
        source.mkdir()
        project.run_git("mv", "api.py", "lib")
        entry = "import editable_finder" if uses_finder else source
        site_packages = create_environment(project, sysconfig.get_path("purelib"), entry)
        (site_packages / "editable_finder.py").write_text(
            "import sys, importlib.machinery as m\n"
            "class Finder:\n"
            "    def find_spec(name, *_):\n"
            f"        return m.PathFinder.find_spec(name, [{str(source)!r}])\n"
            "sys.meta_path.append(Finder)\n"
        )
        commit_base(project, "lib/api.py", "429", "200")
        findings = run_for_findings(project, *RED_ON_BASE, expected_exit_code=0)
        assert ("fails-as-expected", "limit#AC-1") in findings

    # covers: running#AC-12
    def test_failure_caused_by_the_copy_is_error(self, project):
        project.write_files({"build/status.txt": "429"})
        project.replace_text("api.py", "429", "int(open('build/status.txt').read())")
        commit_base(project, "api.py", "def ", "# An unrelated change.\ndef ")
        findings = run_for_findings(project, *RED_ON_BASE, expected_exit_code=1)
        assert ("fails-with-change", "tests/test_api.py::test_over_limit") in findings
