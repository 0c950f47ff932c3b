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
from hedgerow.fields import Fields, HasFields


def parsed(text: str) -> Fields:
    entries: Fields = json.loads(text, object_hook=Fields)
    for key in entries.keys() & {"notes", "warnings"}:
        entries[key] = [_native.reworded(message) for message in entries[key]]
    return entries


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def preformatted(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'


class Report:
    """A page of interactive plots. It shows itself in a notebook, and works offline."""

    def __init__(self, content: str) -> None:
        self._content = content

    @property
    def html(self) -> str:
        """The whole page."""
        return _native.page(self._content)

    @property
    def figures(self) -> dict[str, dict[str, Any]]:
        """Each figure by its title, as `plotly.graph_objects.Figure` takes it. A single series is drawn by the page."""
        figures = (section for section in json.loads(self._content)["sections"] if section["kind"] == "figure")
        return {figure["title"]: {"data": figure["data"], "layout": figure["layout"]} for figure in figures}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" style="{style}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report with {len(self.figures)} figures; .save(path) writes it>"


class Result(HasFields):
    """A job's answer. Printed, it is a summary in words. The fields of the command's JSON are its attributes."""

    def __init__(self, answer: _native.Answer) -> None:
        self._answer = answer

    @cached_property
    def _texts(self) -> tuple[str, str]:
        """The JSON, and the summary in words."""
        return self._answer.json, self._answer.text

    @cached_property
    def _report(self) -> str | None:
        return self._answer.report()

    @cached_property
    def summary(self) -> Fields:
        """All the fields, as a dict."""
        return parsed(self._texts[0])

    def _entries(self) -> dict[str, Any]:
        return self.summary

    def plot(self) -> Report:
        """The report. In a notebook it shows itself, and `.save(path)` writes it."""
        if self._report is None:
            raise TypeError("this result has nothing to plot")
        return Report(self._report)

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in ("_answer", "_solved")}
        return {**kept, "_texts": self._texts, "_report": self._report}

    def __repr__(self) -> str:
        return self._texts[1].rstrip()

    def _repr_html_(self) -> str:
        return preformatted(repr(self))
