"""Within each folder of Rust source, no import runs in a circle, and the layers of docs/architecture.md hold."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest
from conftest import ROOT

# From the top down. A module may import from its own row and from those below.
LAYERS = {
    "hedgerow": [
        "arena rank",
        "combine allocate game concept score",
        "oracle settings",
        "rule panel",
        "store loss",
        "simd",
    ],
    "hedgerow/combine": ["combiner", "state", "driver", "shared stage", "kernel", "method timing", "replay slots"],
    "hedgerow-jobs": [
        "amend spelling",
        "inspect simulate",
        "combine hedge solve rank concept",
        "job schema",
        "time report measure",
        "table",
    ],
    "hedgerow-jobs/combine": ["result", "resume", "prepared", "timing", "layout", "schema", "options"],
}


def paths(tree):
    """`a::{b, c::{d}}` as `a::b` and `a::c::d`."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        tree = tree.replace(group[0], ",".join(group[1] + item.strip() for item in group[2].split(",") if item.strip()))
    return [tuple(path.split(" as ")[0].strip().split("::")) for path in tree.split(",")]


def imports(crate):
    """Pairs of a module and one that it uses. A re-export is followed to its source."""
    source = ROOT / "crates" / crate / "src"
    texts = {}
    for file in source.rglob("*.rs"):
        module = tuple(part for part in file.relative_to(source).with_suffix("").parts if part not in ("mod", "lib"))
        texts[module] = re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]")[0])

    def absolute(module, path):
        while path[0] == "super":
            module, path = module[:-1], path[1:]
        return path[1:] if path[0] == "crate" else module + path

    exported, used = {}, []
    for module, text in texts.items():
        for public, tree in re.findall(r"(pub(?:\(.*?\))? )?use ([^;]+);", text):
            for path in paths(tree):
                if public:
                    exported[(*module, path[-1])] = absolute(module, path)
                elif path[-1] != "*" and (path[0] in ("crate", "super") or (*module, path[0]) in texts):
                    used.append((module, absolute(module, path)))
        inline = re.findall(r"\b(?:crate|super)(?:::\w+)+", re.sub(r"use [^;]+;|pub\(.*?\)", "", text))
        used += [(module, absolute(module, tuple(path.split("::")))) for path in inline]
    for module, path in used:
        while path not in texts:
            path = exported.get(path, path)[:-1]
        yield module, path


@pytest.mark.parametrize("crate", ["hedgerow", "hedgerow-jobs", "hedgerow-cli", "hedgerow-py"])
def test_imports_point_one_way(crate):
    folders = defaultdict(lambda: defaultdict(set))
    for module, target in imports(crate):
        for depth, (own, other) in enumerate(zip((*module, "mod"), (*target, "mod"), strict=False)):
            if own != other:
                folders["/".join((crate, *module[:depth]))][own].add(other)
                break
    assert folders
    for folder, graph in folders.items():
        TopologicalSorter(graph).prepare()
        layer = {name: row for row, names in enumerate(LAYERS.get(folder, [])) for name in names.split()}
        for own in graph.keys() & layer.keys():
            assert [other for other in graph[own] if layer.get(other, 99) < layer[own]] == [], f"{folder}/{own}"
