"""The result of `status`: where each spec is in its lifecycle, and the next step."""

from msgspec import Struct

from specproof.model.matrix import LifecycleState


class SpecStatus(Struct, kw_only=True):
    key: str
    path: str
    state: LifecycleState
    next: str
    """The next command to run, with its arguments. Empty if the spec needs nothing."""
    note: str
    """Why that command is next, in a sentence or two."""
    approver: str = ""
    """git's user name at the latest approval."""
    date: str = ""
    """The ISO date of the latest approval."""
