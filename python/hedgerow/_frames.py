"""pandas, Polars and Arrow frames, in and out. None of them is imported unless the caller uses it."""

import importlib
import importlib.util
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hedgerow import _native

Floats = NDArray[np.float64]


def library(frame: object) -> str:
    """The package that a frame's class, or its nearest known base class, comes from."""
    packages = (kind.__module__.partition(".")[0] for kind in type(frame).__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "pyarrow")), "")


def is_path(table: object) -> bool:
    return isinstance(table, str | os.PathLike)


def is_table(value: object) -> bool:
    """Whether it has named columns, as opposed to an array or a list."""
    return is_path(value) or isinstance(value, Mapping) or bool(library(value)) or hasattr(value, "__arrow_c_stream__")


def numbered(count: int) -> list[str]:
    """Names for columns that are only counted. They sort as they count."""
    return [str(at).zfill(len(str(count - 1))) for at in range(count)]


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


def collected(table: Any) -> Any:
    """A table that can be read more than once. A dict that holds pandas Series pairs them up by their index."""
    if isinstance(table, Mapping) and any(library(values) == "pandas" for values in table.values()):
        if any(getattr(values, "ndim", 1) > 1 for values in table.values()):
            raise TypeError("a dict must hold columns, and not frames; join those, with a column for each model")
        return importlib.import_module("pandas").DataFrame(table)
    if library(table) == "polars" and hasattr(table, "collect"):
        return table.collect()
    if library(table) in ("pandas", "polars") and len(table.shape) == 2 or is_path(table) or isinstance(table, Mapping):
        return table
    if library(table) in ("pandas", "polars") or not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(
            f"a table must be a pandas, Polars, Arrow or DuckDB table, a dict of columns or a path, not "
            f"{type(table).__name__}" + "; for arrays, use combine_arrays" * isinstance(table, np.ndarray)
        )
    if importlib.util.find_spec("polars") and not importlib.util.find_spec("pyarrow"):
        return importlib.import_module("polars").DataFrame(table)
    return importlib.import_module("pyarrow").table(table)


def copied(frame: Any) -> Any:
    """A frame that shares no memory that can change. Polars and Arrow frames may rest on NumPy's."""
    match library(frame):
        case "pandas":
            return frame.copy()
        case "polars":
            # Joining two chunks is the quickest way to force a copy.
            return importlib.import_module("polars").concat([frame, frame.head(1)], rechunk=True).head(len(frame))
        case "pyarrow":
            return frame.take(np.arange(len(frame)))
    return {name: values.copy() if hasattr(values, "copy") else list(values) for name, values in frame.items()}


def label(name: object) -> str:
    """What a column is called in options and messages. Of a name with several levels, one that stands alone will do."""
    parts = [part for part in name if part != ""] if isinstance(name, tuple) else [name]
    return str(parts[0] if len(parts) == 1 else name)


def with_labels(options: dict[str, Any], frame: Any) -> dict[str, Any]:
    """The options, with each name of a pandas column that has several levels as its `label`."""
    if library(frame) != "pandas" or frame.columns.nlevels == 1:
        return options
    names = set(frame.columns)

    def labelled(value: Any) -> Any:
        if isinstance(value, tuple) and value in names:
            return label(value)
        if isinstance(value, dict):
            return {labelled(name): weight for name, weight in value.items()}
        return [labelled(item) for item in value] if isinstance(value, list | tuple) else value

    return {name: labelled(value) for name, value in options.items()}


def _level_names(frame: Any) -> list[str]:
    names = list(frame.index.names)
    unique = [None if names.count(name) > 1 else name for name in names]
    return [f"__index_level_{at}__" if name is None else label(name) for at, name in enumerate(unique)]


def index_levels(frame: Any) -> dict[str, Any]:
    """The levels of a pandas index that no column repeats. A lone, unnamed index of numbers only counts the rows."""
    if list(frame.index.names) == [None] and frame.index.dtype.kind in "iuf":
        return {}
    columns = set(map(label, frame.columns))
    return {
        name: frame.index.get_level_values(at) for at, name in enumerate(_level_names(frame)) if name not in columns
    }


def with_index(table: Any) -> Any:
    """A table for the compiled module, with the number of its first columns that are levels of its index."""
    if library(table) != "pandas":
        return native(table)
    levels = index_levels(table)
    return native(table, levels), len(levels)


def matrix(value: Any, what: str, options: dict[str, Any]) -> Any:
    """An array of doubles, or a table. A pandas index labels the rows, which is noted in `options`."""
    if isinstance(value, np.ndarray) or not is_table(value):
        array = floats(value, what)
        if array.ndim != 2:
            raise ValueError(f"{what} must have 2 dimensions, not {array.ndim}")
        return array if array.flags.forc and array.flags.aligned else array.copy()
    table = collected(value)
    if library(table) != "pandas":
        return native(table)
    # Beside a column of names, as after sorting or filtering, an unnamed index of numbers says nothing.
    has_names = table.shape[1] > 0 and table.dtypes.iloc[0].kind not in "fiub"
    if not index_levels(table) and (has_names or table.index.tolist() == list(range(len(table)))):
        return native(table)
    options.setdefault("labels", "both")
    return native(table, {"__index_level_0__": table.index.map(label)})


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
    if values.dtype == object and len(values) > 10_000 and (runs := _native.runs(values.to_numpy())):
        return pyarrow.array(values.to_numpy()[runs[0]]).take(runs[1])
    try:
        array = pyarrow.array(values)
    except (pyarrow.ArrowException, TypeError):
        return pyarrow.array(_plain(values), pyarrow.string())
    # Periods and the like are read from their text.
    return (
        pyarrow.array(_plain(values), pyarrow.string()) if isinstance(array.type, pyarrow.BaseExtensionType) else array
    )


def native(table: Any, levels: Mapping[str, Any] | None = None) -> Any:
    """A `collected` table as the compiled module takes it. `levels` are further columns, from a pandas index."""
    if library(table) == "pandas":
        columns = [*(levels or {}).items(), *((label(name), values) for name, values in table.items())]
        if importlib.util.find_spec("pyarrow"):
            return importlib.import_module("pyarrow").table(
                [_arrow(values) for _, values in columns], [name for name, _ in columns]
            )
        if len(dict(columns)) < len(columns):
            raise ValueError("two columns have the same name; rename one")
        return {name: _plain(values) for name, values in columns}
    if isinstance(table, Mapping):
        return {name: _plain(values) for name, values in table.items()}
    if library(table) == "polars":
        # Polars exports a column of nulls in a form that Arrow rejects.
        polars = importlib.import_module("polars")
        return table.cast({polars.Null: polars.Float64}) if polars.Null in table.dtypes else table
    return table


def stacked(frames: Sequence[Any]) -> Any:
    """Frames of one kind, one under another. A column that a frame lacks is empty in its rows."""
    match {library(frame) for frame in frames}:
        case kinds if kinds == {"pandas"}:
            return importlib.import_module("pandas").concat(frames)
        case kinds if kinds == {"polars"}:
            return importlib.import_module("polars").concat(frames, how="diagonal_relaxed")
        case kinds if kinds == {"pyarrow"}:
            return importlib.import_module("pyarrow").concat_tables(frames, promote_options="permissive")
        case _ if all(isinstance(frame, Mapping) for frame in frames):
            names = {name: None for frame in frames for name in frame}
            counts = [len(next(iter(frame.values()), ())) for frame in frames]
            parts = list(zip(frames, counts, strict=True))
            return {
                name: [own for frame, count in parts for own in frame.get(name, [np.nan] * count)] for name in names
            }
    raise TypeError("several tables must be frames of one kind, or all paths")


def picked(frame: Any, names: Sequence[str], rows: NDArray[np.uint32]) -> Any:
    """Some columns, at some rows."""
    match library(frame):
        case "pandas":
            frame = frame.iloc[rows, [at for at, name in enumerate(frame.columns) if label(name) in names]]
            # A level that is no key, such as a long table's model, says nothing of the rows that it stands for.
            spare = [at for at, name in enumerate(_level_names(frame)) if name not in names]
            return frame.droplevel(spare) if 0 < len(spare) < frame.index.nlevels else frame
        case "polars":
            return frame.select(names)[rows] if names else frame.select()
        case "pyarrow":
            return frame.select(names).take(rows)
    return {name: np.asarray(values)[rows] for name, values in frame.items() if str(name) in names}


def without_index(frame: Any, keys: Sequence[str]) -> Any:
    """A pandas frame in which the levels that are `keys` have become columns."""
    levels = {name: values for name, values in index_levels(frame).items() if name in keys}
    return frame.reset_index(drop=True).assign(**levels)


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
