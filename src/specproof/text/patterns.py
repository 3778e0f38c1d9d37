"""Regular expressions that are compiled on first use."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        """Copy the compiled pattern's attribute `name`, so that later reads are direct."""
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def compile_lazily[Text: (str, bytes)](source: Text, flags: int = 0) -> re.Pattern[Text]:
    """Return a proxy for `re.compile(source, flags)`. Call its methods; `re.sub` rejects it.

    Compiling can take milliseconds, and most runs use only some of a module's patterns.
    """
    return cast("re.Pattern[Text]", _LazyPattern(source, flags))
