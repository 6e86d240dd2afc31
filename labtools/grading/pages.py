"""Keep students' names and written answers from running as code in formgrader or in feedback."""

from functools import lru_cache
from html import escape
from typing import Any

import mistune
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode


@lru_cache(256)
def markdown(source: str) -> str:
    """As HTML, in which any HTML of its own stays text."""
    return str(mistune.create_markdown(escape=True, plugins=["table"])(source))


class EscapeNames(Preprocessor):
    """Formgrader's template writes these as they are."""

    def preprocess(self, notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        for key in ("student", "first_name", "last_name", "notebook_path"):
            if resources.get(key):
                resources[key] = escape(resources[key])
        return notebook, resources
