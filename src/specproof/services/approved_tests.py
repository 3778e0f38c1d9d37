"""Reads which tests were approved for each item."""

import contextlib

from specproof.approvals.store import load_approvals
from specproof.ids.normalize import normalize_id
from specproof.linking.approved_links import ApprovedTestIds
from specproof.model.errors import InputError
from specproof.project.tree import FileTree


def load_approved_test_ids(tree: FileTree) -> ApprovedTestIds:
    test_ids: dict[tuple[str, str], set[str]] = {}
    # A corrupt approval confirms no link. `check` and `review` report it.
    with contextlib.suppress(InputError):
        for approval in load_approvals(tree).values():
            for test in approval.tests:
                for item_id in test.covers:
                    test_ids.setdefault((approval.spec, normalize_id(item_id)), set()).add(test.id)
    return test_ids
