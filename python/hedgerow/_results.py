"""What results have in common: fields, text and plots."""

import html
import json
import os
import warnings
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from hedgerow import _native


class Fields(dict[str, Any]):
    """A dict whose entries are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no field {name!r}; there are {', '.join(self)}") from None


def fields(text: str) -> Fields:
    parsed: Fields = json.loads(text, object_hook=Fields)
    return parsed


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


class Report:
    """The page that `--report` writes. It shows itself in a notebook, and works offline."""

    def __init__(self, page: _native.Page) -> None:
        self._page = page

    @property
    def html(self) -> str:
        """The whole page."""
        return self._page.html()

    @property
    def figures(self) -> dict[str, dict[str, Any]]:
        """Each figure by its title, as `plotly.graph_objects.Figure` takes it. A single series is drawn by the page."""
        figures = (section for section in json.loads(self._page.json())["sections"] if section["kind"] == "figure")
        return {figure["title"]: {"data": figure["data"], "layout": figure["layout"]} for figure in figures}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" style="{style}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report with {len(self.figures)} figures; .save(path) writes it>"


class Result:
    """A job's answer. The fields of the command's `--json` are its attributes, and its repr is the summary."""

    def __init__(self, answer: _native.Answer) -> None:
        self._answer = answer

    @cached_property
    def summary(self) -> Fields:
        """All the fields."""
        return fields(self._answer.json)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.summary, name)

    def plot(self) -> Report:
        """The report."""
        page = self._answer.report()
        if page is None:
            raise TypeError("this result has nothing to plot")
        return Report(page)

    def __repr__(self) -> str:
        return self._answer.text.rstrip()
