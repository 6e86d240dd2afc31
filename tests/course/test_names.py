"""One name means one thing."""

import ast
from collections import defaultdict

from labkit import paths


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path in paths.course().glob("lab*/**/*.py"):
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path.name)
    assert "Exercise" in places
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
