"""Keep students' names and written answers from running as code in formgrader or in feedback."""

import re
from functools import lru_cache
from html import escape
from typing import Any

import mistune
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode


@lru_cache(256)
def markdown(source: str) -> str:
    """As HTML, in which any HTML of its own stays text."""
    html = mistune.create_markdown(escape=True, plugins=["table"])(source)
    return without_local_links(str(html))


def without_local_links(html: str) -> str:
    """These pages are read far from the course's files, so a link to one is left as its text."""
    link = r"""<a\b[^>]*?\bhref=["'](?!https?://|mailto:)[^>]*>(.*?)</a>"""
    return re.sub(link, r"\1", html, flags=re.DOTALL)


class EscapeNames(Preprocessor):
    """Formgrader's template writes these as they are."""

    def preprocess(self, notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        for key in ("student", "first_name", "last_name", "notebook_path"):
            if resources.get(key):
                resources[key] = escape(resources[key])
        return notebook, resources
