"""Verification of approvals against the current project."""

from collections.abc import Iterable
from functools import cached_property

import msgspec

from specproof.approvals import spec_drift
from specproof.approvals.input_digest import DigestInput, compute_bases, make_digest_header
from specproof.approvals.lifecycle import select_reported_drifts
from specproof.approvals.schema import Approval, Basis
from specproof.approvals.sections import find_section_drift
from specproof.approvals.spec_drift import Drift
from specproof.approvals.store import load_full_approval
from specproof.model.matrix import Matrix, TracedSpec, TracedTest
from specproof.model.specs import Spec
from specproof.project import cache
from specproof.project.tree import FileTree
from specproof.symbols.file_index import FileIndex
lazy from specproof.approvals.code_drift import find_code_drift
lazy from specproof.symbols.protocol import SymbolLanguages
lazy from specproof.symbols.symbol_table import SymbolTable

type _CurrentTests = list[tuple[str, TracedTest]]
"""Each approved test that still exists, with its approved id."""


class ApprovalVerifier:
    """Finds the drift of `approvals`. Every mapping is keyed by the approval's path."""

    def __init__(
        self,
        tree: FileTree,
        matrix: Matrix,
        approvals: dict[str, Approval],
        languages: SymbolLanguages,
        *,
        use_digests: bool = True,
    ):
        """With `use_digests`, skip parsing for an approval whose stored basis is still current."""
        self.tree, self.matrix, self.approvals = tree, matrix, approvals
        self._languages, self._use_digests = languages, use_digests
        self._cache_path = tree.cache_dir and tree.cache_dir / "verified.cache"
        specs_by_path = {traced.spec.path: traced for traced in matrix.all_specs}
        approved_paths = {approval.spec for approval in approvals.values()}
        unapproved_by_key = {
            traced.spec.key: traced
            for path, traced in specs_by_path.items()
            if path not in approved_paths
        }
        self.specs: dict[str, TracedSpec | None] = {
            path: specs_by_path.get(approval.spec) or unapproved_by_key.get(approval.key)
            for path, approval in approvals.items()
        }
        """The spec of each approval: the one at its path, or one with its key elsewhere."""

    @cached_property
    def file_index(self) -> FileIndex:
        return FileIndex(self.tree, self.matrix.files, (), self._languages)

    @cached_property
    def symbol_table(self) -> SymbolTable:
        return SymbolTable(self.tree, self.matrix.files, self.file_index, self._languages)

    @cached_property
    def focused_paths(self) -> set[str]:
        return spec_drift.find_focused_paths(self.matrix.files)

    @cached_property
    def _cached_bases(self) -> dict[str, cache.CacheEntry]:
        """The bases at which earlier runs parsed an approval's code and found no drift."""
        return cache.load_entries(self._cache_path, "") if self._cache_path else {}

    def find_drifts(self, approval_paths: Iterable[str]) -> dict[str, list[Drift]]:
        """Return the changes that each of `approval_paths` forbids, and its suspect links."""
        paths = list(approval_paths)
        open_paths = [path for path in paths if self.approvals[path].state == "open"]
        changes = self.find_changes(open_paths, compares_unguarded_tests=False)
        is_red_stage = self.matrix.stage == "red"
        return {
            path: select_reported_drifts(
                self.approvals[path], self.specs[path], changes.get(path, []),
                is_red_stage=is_red_stage,
            )
            for path in paths
        }  # fmt: skip

    def find_changes(
        self, approval_paths: Iterable[str], *, compares_unguarded_tests: bool = True
    ) -> dict[str, list[Drift]]:
        """Return how the project differs from each of `approval_paths`, whether open or closed."""
        drifts_by_path: dict[str, list[Drift]] = {path: [] for path in approval_paths}
        tests_by_id = {test.id: test for test in self.matrix.all_tests}
        current_tests: dict[str, _CurrentTests] = {}
        for path, drifts in drifts_by_path.items():
            approval, traced = self.approvals[path], self.specs[path]
            if drift := spec_drift.find_spec_drift(approval, traced.spec if traced else None, path):
                drifts.append(drift)
            elif traced:
                drifts += self.find_text_changes(approval, traced.spec)
                if not (approval.guards_tests or compares_unguarded_tests):
                    continue
                current_tests[path] = []
                for old in approval.tests:
                    test = spec_drift.find_current_test(old, traced, tests_by_id)
                    drifts += spec_drift.find_link_drift(
                        old, test, traced.spec, self.focused_paths, self._languages
                    )
                    if test:
                        current_tests[path].append((old.id, test))
        for path, drifts in self._find_code_drifts(current_tests).items():
            drifts_by_path[path] += drifts
        for path, drifts in drifts_by_path.items():
            approval, traced = self.approvals[path], self.specs[path]
            for drift in drifts:
                drift.spec_path = traced.spec.path if traced else approval.spec
                drift.spec_key = traced.spec.key if traced else approval.key
        return drifts_by_path

    def find_text_changes(self, approval: Approval, spec: Spec) -> list[Drift]:
        """Return how the items and guarded sections of `spec` differ from `approval`."""
        drifts = list(spec_drift.find_item_drift(approval, spec))
        has_new_items = any(drift.kind == "new-item" for drift in drifts)
        return [
            *drifts,
            *find_section_drift(self.tree, approval, spec, has_new_items=has_new_items),
        ]

    def _find_code_drifts(self, current_tests: dict[str, _CurrentTests]) -> dict[str, list[Drift]]:
        headers = {
            path: make_digest_header(
                self.approvals[path].history[-1].content, (test.id for _, test in tests)
            )
            for path, tests in current_tests.items()
            if self.approvals[path].tests
        }
        unverified_paths = self._find_unverified_paths(headers) if headers else []
        if not unverified_paths:
            return {}
        definitions = (*self.approvals[path].definitions for path in unverified_paths)
        source_paths = [definition.path for definition in definitions if definition.role != "data"]
        source_paths += [
            test.path for path in unverified_paths for _, test in current_tests[path] if test.path
        ]
        self.symbol_table.load_files(filter(self.tree.has_path, source_paths))
        drifts_by_path: dict[str, list[Drift]] = {}
        verified_inputs: dict[str, DigestInput] = {}
        for path in unverified_paths:
            self.symbol_table.reset_queries()
            approval, tests = load_full_approval(self.tree, path), dict(current_tests[path])
            drifts_by_path[path] = list(find_code_drift(self.symbol_table, approval, tests))
            if not drifts_by_path[path]:
                verified_inputs[path] = headers[path], self.file_index.queried_keys
        self.symbol_table.reset_queries()
        self._cache_bases(verified_inputs)
        return drifts_by_path

    def _cache_bases(self, verified_inputs: dict[str, DigestInput]) -> None:
        if self._cache_path and verified_inputs:
            for path, basis in compute_bases(self.tree, self.file_index, verified_inputs).items():
                encoded_basis = msgspec.Raw(msgspec.msgpack.encode(basis))
                self._cached_bases[path] = cache.CacheEntry(None, b"", encoded_basis)
            cache.save_entries(self._cache_path, "", self._cached_bases)

    def _find_unverified_paths(self, headers: dict[str, str]) -> list[str]:
        """Return the approvals in `headers` whose stored and cached bases are both outdated."""
        if self._use_digests:
            stored_bases = {path: self.approvals[path].basis for path in headers}
            headers = self._remove_verified_approvals(headers, stored_bases)
        decode_basis = msgspec.msgpack.Decoder(Basis).decode
        cached_bases = {
            path: decode_basis(self._cached_bases[path].encoded_result)
            for path in headers
            if path in self._cached_bases
        }
        return list(self._remove_verified_approvals(headers, cached_bases))

    def _remove_verified_approvals(
        self, headers: dict[str, str], expected_bases: dict[str, Basis]
    ) -> dict[str, str]:
        """Return `headers` without the approvals whose current basis is in `expected_bases`."""
        inputs: dict[str, DigestInput] = {
            path: (headers[path], basis.of) for path, basis in expected_bases.items()
        }
        actual_bases = compute_bases(self.tree, self.file_index, inputs) if inputs else {}
        return {
            path: header
            for path, header in headers.items()
            if path not in actual_bases or actual_bases[path] != expected_bases[path]
        }
