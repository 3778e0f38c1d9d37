"""Input that exceeds these limits is rejected. docs/limits.md lists them."""

MAX_SPEC_BYTES = 2 * 1024 * 1024
MAX_SOURCE_BYTES = 4 * 1024 * 1024
MAX_MARKDOWN_NESTING = 100
MAX_CODE_NESTING = 500
MAX_XML_NESTING = 200
MAX_RANGE_SPAN = 500
MAX_SUBTESTS = 200_000
