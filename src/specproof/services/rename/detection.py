"""Recognizes a consistent rename between two revisions, so that `review` accepts it."""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from specproof.ids.normalize import normalize_id
from specproof.model.matrix import Matrix, TracedItem
from specproof.model.specs import Item, Spec
from specproof.services.rename.renaming import IdRenaming, KeyRenaming, Renaming


class DetectedRenames:
    """The specs that moved, and the items whose id changed and whose tests followed."""

    def __init__(
        self,
        old_specs: list[Spec],
        new_specs: list[Spec],
        get_matrices: Callable[[], tuple[Matrix, Matrix]],
    ) -> None:
        self._refs: dict[str, str] = {}
        self._keys: dict[str, str] = {}
        self._renamings: list[tuple[str, Renaming]] = []
        """Each with the old key of its spec."""
        for old, new in _pair_specs(old_specs, new_specs):
            if old.key != new.key:
                self._keys[old.key] = new.key
                self._renamings.append((old.key, KeyRenaming(old.key, new.key, old.path, new.path)))
            new_ids = {item.line: item.id for item in new.items}
            ids_by_text = {item.text: item.id for item in new.items}
            kept_items = {(item.id, item.text) for item in new.items}
            for item in old.items:
                if item.implied or (item.id, item.text) in kept_items:
                    continue
                new_id = ids_by_text.get(item.text) or new_ids.get(item.line, item.id)
                if new_id != item.id:
                    self._add_id_change(old, new, item, new_id, *get_matrices())

    def _add_id_change(
        self, old: Spec, new: Spec, item: Item, new_id: str, old_matrix: Matrix, new_matrix: Matrix
    ) -> None:
        renaming = IdRenaming(old.key, item.id, new_id)
        old_item = _find_item(old_matrix, renaming.old_ref)
        new_item = _find_item(new_matrix, f"{new.key}#{new_id}")
        if renaming.substitute_text(item.text, is_local=True) != new_item.item.text:
            return
        new_tests = {link.test.id for link in new_item.links if not link.inferred}
        test_ids = {
            link.test.id: renaming.substitute_text(link.test.id, is_local=True)
            for link in old_item.links
            if not link.inferred
        }
        if all(new_tests & {old_id, new_id} for old_id, new_id in test_ids.items()):
            self._refs[renaming.old_ref] = new_item.ref
            self._renamings.insert(0, (old.key, renaming))

    def map_subject(self, subject: str) -> str:
        """Return the present ref of the old item `subject`. Any other subject is unchanged."""
        key, separator, item_id = subject.partition("#")
        return self._refs.get(subject) or self._keys.get(key, key) + separator + item_id

    def map_spec(self, spec: Spec) -> Spec:
        """Return the old `spec` with the present ids, also where its items mention them."""
        if not self._renamings:
            return spec

        def map_item(item: Item) -> Item:
            new_id = self.map_subject(f"{spec.key}#{item.id}").partition("#")[2]
            text = item.text
            for key, renaming in self._renamings:
                text = renaming.substitute_text(text, is_local=key == spec.key)
            new_key = item.key if new_id == item.id else normalize_id(new_id)
            return replace(item, id=new_id, key=new_key, text=text)

        return replace(
            spec,
            requirements=list(map(map_item, spec.requirements)),
            criteria=list(map(map_item, spec.criteria)),
        )


def _pair_specs(old_specs: list[Spec], new_specs: list[Spec]) -> Iterator[tuple[Spec, Spec]]:
    """Pair the specs by path, and a moved spec with the new one that shares most item texts."""
    specs_by_path = {spec.path: spec for spec in new_specs}
    old_paths = {spec.path for spec in old_specs}
    added_paths = {
        item.text: spec.path
        for spec in new_specs
        if spec.path not in old_paths
        for item in spec.items
    }
    for old in old_specs:
        if new := specs_by_path.get(old.path):
            if new != old:
                yield old, new
            continue
        counts = Counter(added_paths[item.text] for item in old.items if item.text in added_paths)
        for path, count in counts.most_common(1):
            if count * 2 > len(old.items):
                yield old, specs_by_path[path]


def _find_item(matrix: Matrix, ref: str) -> TracedItem:
    key = ref.partition("#")[0]
    items = (*spec.items for spec in matrix.all_specs if spec.spec.key == key)
    return next(item for item in items if item.ref == ref)
