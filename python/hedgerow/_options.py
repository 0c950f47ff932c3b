"""The types of keyword arguments. Their defaults and their checks are the command line's."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, Protocol, SupportsFloat, TypeAlias

import numpy as np

from hedgerow._native import Loss, Rule

FilePath: TypeAlias = str | os.PathLike[str]
Switch: TypeAlias = bool | np.bool_
Name: TypeAlias = Hashable
Names: TypeAlias = Hashable | Iterable[Hashable]
Levels: TypeAlias = float | str | Iterable[float]
Range: TypeAlias = str | Iterable[float]
# `str` stands beside the names so that editors offer them, and a variable still passes.
ActionRule: TypeAlias = Literal["hedge", "fixed-share", "mlpol", "mlprod", "mlewa", "boa", "leader", "mean"] | str
AnyRule: TypeAlias = Literal["auto", "ogd", "ridge", "median", "inverse-error"] | ActionRule | Rule
AnyLoss: TypeAlias = Literal["square", "absolute", "percentage", "log", "mse", "mae", "mape"] | str | Loss
Tuning: TypeAlias = Literal["adaptive", "anytime", "doubling"] | str
DateOrder: TypeAlias = Literal["day-first", "month-first", "year-first"]
DecimalMark: TypeAlias = Literal["point", "comma"]
Sides: TypeAlias = Literal["none", "rows", "columns", "both"]


class ByName(Protocol):
    """A dict or a pandas Series."""

    def items(self) -> Iterable[tuple[Any, SupportsFloat]]: ...


Prior: TypeAlias = ByName | str


def given(arguments: Mapping[str, Any], *others: str) -> dict[str, Any]:
    """The options that a call set, from its `locals()`. `others` are the arguments that are no options."""
    # `pool=False` is the one False that is not a default.
    return {
        name: value
        for name, value in arguments.items()
        if value is not None and (value is not False or name == "pool") and name not in others
    }


def frozen(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with their lists copied, for a result that will use them again."""

    def copy(name: str, value: Any) -> Any:
        if isinstance(value, Mapping) or name == "prior" and hasattr(value, "items"):
            return dict(value.items())
        is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | tuple)
        return list(value) if is_list else value

    return {name: copy(name, value) for name, value in options.items()}
