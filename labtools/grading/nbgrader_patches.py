"""The changes to nbgrader for which it has no setting. `configure` imports this module.

A course that is not configured for labkit, in the same server, keeps nbgrader's own behaviour.
"""

import glob
import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import Autograde
from nbgrader.server_extensions.formgrader.base import BaseHandler
from traitlets.config import Configurable

from labkit.classroom.config import Grading
from labtools.grading import formgrader
from labtools.grading.course import Course

GLOBBING = ("apps.api", "converters.base", "exchange.default.release_feedback", "utils")
_is_nested: ContextVar[bool] = ContextVar("is_nested", default=False)


def _is_ours(part: Configurable) -> bool:
    return Grading(config=part.config).enabled


def _glob_below(pattern: str) -> list[str]:
    """The part of a pattern that is an existing path is taken as it is, brackets and all."""
    parts, count = pattern.split(os.sep), 0
    for part in parts:
        if part == "*" or not os.path.lexists(os.sep.join(parts[: count + 1]) or os.sep):
            break
        count += 1
    return glob.glob(os.sep.join([*map(glob.escape, parts[:count]), *parts[count:]]))


def _patch(owner: type, name: str, replacement: Callable[..., Any]) -> None:
    """The replacement gets the original method first, and then its arguments."""

    @wraps(original := getattr(owner, name))
    def method(*args: Any, **options: Any) -> Any:
        return replacement(original, *args, **options)

    setattr(owner, name, method)


def _autograde(original: Callable[..., None], converter: Autograde) -> None:
    from labtools.grading import autograde

    (autograde.start if _is_ours(converter) else original)(converter)


def _corrected(original: Callable[..., Any], api: NbGraderAPI, *args: Any, **options: Any) -> Any:
    if _is_nested.get() or not _is_ours(api):
        return original(api, *args, **options)
    token = _is_nested.set(True)  # its methods call one another, and one correction is enough
    try:
        if found := original(api, *args, **options):
            with Course(api.coursedir, api.config).gradebook() as gradebook:
                corrections = formgrader.Corrections(api, gradebook)
                getattr(corrections, original.__name__)(found, *args, **options)
        return found
    finally:
        _is_nested.reset(token)


def _with_script(original: Callable[..., str], *args: Any, **options: Any) -> str:
    html = original(*args, **options)
    return html.replace("</head>", f"{formgrader.SCRIPT}</head>", 1) if "utils.js" in html else html


for _name in GLOBBING:
    vars(import_module(f"nbgrader.{_name}"))["glob"] = SimpleNamespace(glob=_glob_below)
for _name in filter(lambda name: name.startswith("get_"), vars(formgrader.Corrections)):
    _patch(NbGraderAPI, _name, _corrected)
_patch(Autograde, "start", _autograde)
_patch(BaseHandler, "render", _with_script)
