"""Lists the specs that specproof finds, and a random sample of explicit links, for labelling.

    python benchmarks/sample_links.py SEED REPOSITORY...

The sample takes one link from each repository in turn, so that a large one does not dominate.
"""

import random
import sys
from itertools import zip_longest

from specproof.services.load import open_project
from specproof.services.trace import build_matrix

SAMPLE_SIZE = 50


def print_sample(seed, directories):
    link_lists = []
    for directory in directories:
        matrix = build_matrix(open_project(directory))
        for traced in matrix.specs:
            print("spec", directory, traced.spec.path, sep="\t")
        links = [link for test in matrix.tests for link in test.links if not link.inferred]
        link_lists.append(random.Random(seed).sample(links, len(links)))
    sample = [link for row in zip_longest(*link_lists) for link in row if link][:SAMPLE_SIZE]
    for link in sample:
        tag_text = " ".join(link.note.text.split())
        print("link", link.test.id, tag_text, link.target.ref, link.target.item.text, sep="\t")


if __name__ == "__main__":
    print_sample(int(sys.argv[1]), sys.argv[2:])
