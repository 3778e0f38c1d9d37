from specproof.project.edits import apply_text_edits
from specproof.specs.id_insertion import plan_id_insertions

from support.spec_parsing import (
    format_items,
    generate_random_markdown,
    parametrize_item_formats,
    parse_markdown,
)


def insert_implied_ids(spec, data):
    return apply_text_edits(data, plan_id_insertions(spec, data))


# covers: reading#AC-11
class TestIdInsertion:
    @parametrize_item_formats
    def test_id_insertion_on_sample_preserves_items_and_is_idempotent(self, case):
        data = ("\ufeff" + case.markdown.replace("\n", "\r\n")).encode()
        fixed = insert_implied_ids(parse_markdown(data), data)
        assert format_items(parse_markdown(fixed)) == format_items(
            parse_markdown(data), show_implied=False
        )
        assert insert_implied_ids(parse_markdown(fixed), fixed) == fixed

    def test_id_insertion_on_random_input_only_adds_bytes(self):
        for seed in range(200):
            data = generate_random_markdown(seed).encode()
            fixed = insert_implied_ids(parse_markdown(data), data)
            assert format_items(parse_markdown(fixed), show_implied=False) == format_items(
                parse_markdown(data), show_implied=False
            )
            assert insert_implied_ids(parse_markdown(fixed), fixed) == fixed
            remaining = iter(fixed)
            assert all(byte in remaining for byte in data)
