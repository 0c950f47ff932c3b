"""pandas, Polars and Arrow frames, in and out. None of them is imported unless the caller uses it."""

import importlib
import importlib.util
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def library(frame: object) -> str:
    """The package that a frame's class, or its nearest known base class, comes from."""
    packages = (kind.__module__.partition(".")[0] for kind in type(frame).__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "pyarrow")), "")


def is_path(table: object) -> bool:
    return isinstance(table, str | os.PathLike)


def floats(values: Any, what: str) -> Floats:
    """An array of doubles, with no copy if it is one. Masked values become NaN."""
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    array = np.asarray(values)
    if array.dtype.kind not in "fiubO":
        raise TypeError(f"{what} must hold real numbers, not {array.dtype}")
    return array.astype(np.float64, copy=False)


def check_aligned(forecasts: Any, outcomes: Any) -> None:
    """Refuses pandas objects that would be paired row by row against their indexes."""
    if library(forecasts) == library(outcomes) == "pandas" and not forecasts.index.equals(outcomes.index):
        raise ValueError("the forecasts and the outcomes have different indexes; align them, as with .reindex")


def aligned(table: Any) -> Any:
    """A dict that holds pandas Series as a frame, so that they pair up by their index. Anything else as it is."""
    if isinstance(table, Mapping) and any(library(values) == "pandas" for values in table.values()):
        return importlib.import_module("pandas").DataFrame(table)
    return table


def index_levels(frame: Any, *, numbers: bool) -> dict[str, Any]:
    """The levels of a pandas index that no column repeats."""
    levels = {}
    for number, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(number)
        if name not in frame.columns and (numbers or values.dtype.kind not in "iuf"):
            levels[f"__index_level_{number}__" if name is None else str(name)] = values
    return levels


def with_index(table: Any) -> Any:
    """A table for the compiled module, with the number of its first columns that are levels of its index."""
    if library(table) != "pandas" or not hasattr(table, "columns"):
        return native(table)
    # A lone index of numbers with no name only counts the rows.
    levels = index_levels(table, numbers=list(table.index.names) != [None])
    return native(table, levels), len(levels)


def _plain(values: Any) -> Any:
    array = np.asarray(values)
    if array.dtype.kind in "fiub":
        return array.astype(np.float64)
    return [
        None if value is None or str(value) in ("nan", "NaT", "<NA>") else str(value)
        for value in (array if isinstance(values, np.ndarray) else values)
    ]


def _arrow(values: Any) -> Any:
    pyarrow = importlib.import_module("pyarrow")
    if isinstance(values.dtype, np.dtype) and values.dtype.kind == "f":
        return pyarrow.array(values.to_numpy())
    try:
        array = pyarrow.array(values)
    except (pyarrow.ArrowException, TypeError):
        return pyarrow.array(_plain(values), pyarrow.string())
    # Periods and the like are read from their text.
    return (
        pyarrow.array(_plain(values), pyarrow.string()) if isinstance(array.type, pyarrow.BaseExtensionType) else array
    )


def native(table: Any, levels: Mapping[str, Any] | None = None) -> Any:
    """A table as the compiled module takes it. `levels` are further columns, from a pandas index."""
    if library(table) == "pandas" and hasattr(table, "columns"):
        columns = [*(levels or {}).items(), *((str(name), values) for name, values in table.items())]
        if importlib.util.find_spec("pyarrow"):
            return importlib.import_module("pyarrow").table(
                [_arrow(values) for _, values in columns], [name for name, _ in columns]
            )
        if len(dict(columns)) < len(columns):
            raise ValueError("two columns have the same name; rename one")
        return {name: _plain(values) for name, values in columns}
    if isinstance(table, Mapping):
        return {name: _plain(values) for name, values in table.items()}
    if library(table) == "polars" and hasattr(table, "width"):
        # Polars exports a column of nulls in a form that Arrow rejects.
        polars = importlib.import_module("polars")
        return table.cast({polars.Null: polars.Float64}) if polars.Null in table.dtypes else table
    if is_path(table) or hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        return table
    raise TypeError(
        f"a table must be a pandas, Polars or Arrow frame, a dict of columns or a path, not {type(table).__name__}"
    )


def stacked(frames: Sequence[Any]) -> Any:
    """Frames of one kind, one under another. A column that a frame lacks is empty in its rows."""
    match {library(frame) for frame in frames}:
        case kinds if kinds == {"pandas"}:
            return importlib.import_module("pandas").concat(frames)
        case kinds if kinds == {"polars"}:
            return importlib.import_module("polars").concat(frames, how="diagonal_relaxed")
        case kinds if kinds == {"pyarrow"}:
            return importlib.import_module("pyarrow").concat_tables(frames, promote_options="permissive")
    raise TypeError("several tables must be frames of one kind, or all paths")


def picked(frame: Any, names: Sequence[str], rows: NDArray[np.uint32]) -> Any:
    """Some columns, at some rows."""
    match library(frame):
        case "pandas":
            frame = frame.iloc[rows, [at for at, name in enumerate(frame.columns) if str(name) in names]]
            # A level that is no key, such as a long table's model, says nothing of the rows that it stands for.
            spare = [name for name in frame.index.names if name is not None and str(name) not in names]
            return frame.droplevel(spare) if 0 < len(spare) < frame.index.nlevels else frame
        case "polars":
            return frame.select(names)[rows] if names else frame.select()
        case "pyarrow":
            return frame.select(names).take(rows)
    return {name: np.asarray(frame[name])[rows] for name in names}


def extended(frame: Any, columns: Mapping[str, Any]) -> Any:
    """The frame with more columns, in which NaN is the library's own missing value."""
    match library(frame):
        case "pandas":
            if len(columns) < 20:
                return frame.assign(**columns)
            # Many columns are added at once, and by position, since an index may repeat.
            pandas = importlib.import_module("pandas")
            return pandas.concat([frame.reset_index(drop=True), pandas.DataFrame(columns)], axis=1).set_axis(
                frame.index
            )
        case "polars":
            polars = importlib.import_module("polars")
            series = [polars.Series(name, values, nan_to_null=True) for name, values in columns.items()]
            return frame.with_columns(series) if frame.width else polars.DataFrame(series)
        case "pyarrow":
            pyarrow = importlib.import_module("pyarrow")
            arrays = {name: pyarrow.array(values, from_pandas=True) for name, values in columns.items()}
            return type(frame).from_pydict({**dict(zip(frame.column_names, frame.columns, strict=True)), **arrays})
    return {**frame, **columns}
