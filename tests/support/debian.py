"""Files that Debian packages install."""

from pathlib import Path

import pytest

from support.repository import require_program

MAVEN_ARTIFACTS = (
    "org/apache/maven/plugins/maven-resources-plugin/3.3.0",
    "org/apache/maven/plugins/maven-compiler-plugin/3.10.1",
    "org/apache/maven/plugins/maven-surefire-plugin/2.22.3",
    "org/apache/maven/surefire/surefire-junit-platform/2.22.3",
    "org/junit/jupiter/junit-jupiter-engine/5.9.2",
)


def require_debian_file(name):
    """Return the path `/usr/share/name`, or skip the test if it is missing. CI fails on a skip."""
    path = Path("/usr/share", name)
    return path if path.exists() else pytest.skip(f"{path} is not installed")


def prepare_offline_maven(repo):
    """Return the options that run Maven on a copy of Debian's artifacts, or skip without them."""
    require_program("mvn")
    for artifact in MAVEN_ARTIFACTS:
        require_debian_file(f"maven-repo/{artifact}")
    local_repository = repo.root.parent / "m2"
    result = repo.run_command("cp", "-rL", require_debian_file("maven-repo"), local_repository)
    assert result.returncode == 0, result.stderr
    return ["-o", f"-Dmaven.repo.local={local_repository}", "-Dsurefire.version=2.22.3"]
