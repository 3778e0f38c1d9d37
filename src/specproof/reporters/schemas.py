"""The JSON Schemas of `schemas/`. `python -m specproof.reporters.schemas` rewrites them."""

import json

from pydantic import TypeAdapter

from specproof.approvals.file_format import ApprovalFile
from specproof.approvals.schema import Acceptance
from specproof.project.atomic_write import write_atomically
from specproof.project.resources import find_resource_directory
from specproof.project.settings import Settings
from specproof.reporters.findings.json import Findings
from specproof.reporters.matrix.json import TraceReport
from specproof.reporters.status import StatusReport

SCHEMA_DIRECTORY = find_resource_directory("schemas")
SCHEMAS: dict[str, type] = {
    "acceptance.schema.json": Acceptance,
    "approval.schema.json": ApprovalFile,
    "findings.schema.json": Findings,
    "report.schema.json": TraceReport,
    "settings.schema.json": Settings,
    "status.schema.json": StatusReport,
}


def render_schema(model: type) -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | TypeAdapter(model).json_schema(), indent=2) + "\n"


if __name__ == "__main__":
    for name, model in SCHEMAS.items():
        write_atomically(SCHEMA_DIRECTORY / name, render_schema(model).encode())
