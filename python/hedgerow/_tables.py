"""The tables of one call, as they were when it was made."""

import os
from pathlib import Path
from typing import Any

from hedgerow import _frames

_DATES = ("datetime64", "datetime", "date", "period")


class Tables:
    """A frame or some paths, and the outcomes. Frames are copied, so that later changes do not reach them."""

    def __init__(self, table: Any, outcomes: Any = None, target: Any = "y") -> None:
        tables = list(table) if isinstance(table, list | tuple) else [table]
        if not tables and outcomes is None:
            raise ValueError("the list of tables is empty")
        self.paths = tables if all(map(_frames.is_path, tables)) else []
        self.frame = None
        if len(self.paths) < len(tables):
            frames = [_frames.collected(own) for own in tables]
            self.frame = _frames.copied(frames[0] if len(frames) == 1 else _frames.stacked(frames))
        if outcomes is not None and not _frames.is_path(outcomes):
            if _frames.library(outcomes) == "pandas" and outcomes.ndim == 1:
                outcomes = outcomes.to_frame(target)
            outcomes = _frames.copied(_frames.collected(outcomes))
        if _frames.library(outcomes) == "pandas" and outcomes.shape[1] == 1:
            if outcomes.index.dtype.kind in "iu" and outcomes.index.name is None:
                _frames.check_aligned(self.frame, outcomes)
        self.outcomes = outcomes
        self.files = [*self.paths, *[outcomes] * _frames.is_path(outcomes)]
        self._stamps = self._stamped()

    def native(self) -> tuple[list[Any], Any]:
        tables = self.paths if self.frame is None else [_frames.with_index(self.frame)]
        return tables, None if self.outcomes is None else _frames.with_index(self.outcomes)

    def shared_series(self) -> list[str]:
        """The levels of both pandas indexes beside the outcomes' dates. Outcomes vary only by series and time."""
        if not _frames.library(self.frame) == _frames.library(self.outcomes) == "pandas":
            return []
        levels, own = _frames.index_levels(self.outcomes), _frames.index_levels(self.frame)
        keys = [name for name, values in levels.items() if values.inferred_type not in _DATES]
        return keys if len(keys) == len(levels) - 1 and set(keys) <= set(own) else []

    def _stamped(self) -> list[tuple[str, int, int]]:
        files = [file for path in map(Path, self.files) for file in [path, *_visible_files(path)] if file.is_file()]
        return [(os.path.abspath(file), own.st_size, own.st_mtime_ns) for file in files for own in [file.stat()]]

    def check_unchanged(self) -> None:
        """Files may be large, so they are read again, and not copied."""
        if self._stamped() != self._stamps or self.files and not self._stamps:
            raise ValueError("the backtest's files have changed or gone since they were combined; combine them again")


def _visible_files(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += (Path(parent, name) for name in sorted(names))
    return files
