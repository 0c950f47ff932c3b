"""Classes of hypotheses: their dimensions, proofs and learners."""

from typing import Any, Literal

import numpy as np

from hedgerow import _frames, _native
from hedgerow._frames import Floats
from hedgerow._options import DecimalMark, FilePath, Sides, Switch, given
from hedgerow._results import Result, warn
from hedgerow.fields import Bounds, Proven, Round


def _class(value: Any, options: dict[str, Any]) -> Any:
    if options.get("graph"):
        if _frames.is_table(value):
            return _frames.native(_frames.collected(value))
        edges = list(value)
        return {"source": [str(edge[0]) for edge in edges], "target": [str(edge[1]) for edge in edges]}
    matrix = _frames.matrix(value, "a class", options)
    return np.ascontiguousarray(matrix) if isinstance(matrix, np.ndarray) else matrix


class Dimensions(Result):
    """What `dimension` returns. With `only`, the other dimension is None."""

    littlestone: Bounds
    vc: Bounds
    hypotheses: int
    distinct_hypotheses: int
    points: int
    shattered_set: list[str] | None
    warnings: list[str]


def dimension(
    table: Any,
    *,
    only: Literal["littlestone", "vc"] | None = None,
    certificate: FilePath | None = None,
    strategy: Switch = False,
    graph: Switch = False,
    labels: Sides | None = None,
    report: FilePath | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    threads: int | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
) -> Dimensions:
    """Finds the Littlestone and VC dimensions of a class, exactly.

    >>> found = dimension("intervals:12")
    >>> found.littlestone.lower, found.vc.lower
    (5, 2)

    Args:
        table: An array or frame of 0 and 1 with a row for each hypothesis, or a path. Or one of "thresholds:POINTS",
            "intervals:POINTS", "singletons:POINTS", "parities:BITS", "conjunctions:BITS", "rectangles:WIDTHxHEIGHT" and
            "stumps:TABLE".
        only: Search for just one of the dimensions.
        certificate: Write a shattered tree and a shattered set to this file, for `verify`.
        strategy: Add the strategy that proves the Littlestone upper bound. It may be large.
        graph: Read the table as a list of edges. Each node's closed neighbourhood is a hypothesis.
        labels: Which sides of a table have labels. By default that is found from the table.
        time_limit: Seconds after which to stop, with `lower` below `upper`.
        report, decimal, encoding, sheet, threads, seed: As in `combine`.
    """
    options = given(locals(), "table")
    result = Dimensions(_native.dimension(_class(table, options), options))
    warn(result.warnings)
    return result


class Verified(Result):
    """What a certificate proves."""

    valid: bool
    littlestone: Proven
    vc: Proven
    warnings: list[str]


def verify(
    table: Any,
    certificate: FilePath,
    *,
    graph: Switch = False,
    labels: Sides | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Verified:
    """Checks a certificate, with no search. One that is wrong raises ValueError.

    Args:
        certificate: A file that `dimension` wrote.
        table, graph, labels, decimal, encoding, sheet: As in `dimension`.
    """
    options = given(locals(), "table", "certificate")
    result = Verified(_native.verify(_class(table, options), certificate, options))
    warn(result.warnings)
    return result


class Learned(Result):
    """What `learn` returns."""

    mistakes: float
    """For the agnostic learner, their expected number."""
    best_mistakes: int
    """Those of the best hypothesis."""
    bound: float | None
    """The most that theory allows."""
    predictions: Floats
    """The chance with which 1 was predicted in each round."""
    learner: str
    rounds: int
    trace: list[Round]
    warnings: list[str]


def learn(
    table: Any,
    stream: Any = None,
    *,
    learner: Literal["soa", "halving", "weighted-majority", "agnostic", "erm"] | None = None,
    trace: Switch = False,
    output: FilePath | None = None,
    graph: Switch = False,
    labels: Sides | None = None,
    report: FilePath | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    threads: int | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
) -> Learned:
    """Predicts labels one at a time, and counts the mistakes beside their bound.

    >>> result = learn("thresholds:7", [(3, 0), (5, 0), (6, 1)])
    >>> result.mistakes, result.bound
    (2.0, 3.0)

    Args:
        stream: A table with the columns `point` and `label`, or a list of such pairs. Without it, `table` has a row for
            each round, with the column `label` and each expert's 0 or 1.
        learner: By default "soa", the optimal one, and with no stream "weighted-majority". "soa" and "halving" need
            labels that some hypothesis fits.
        trace: Keep each round, with the hypotheses that still fit and their dimension.
        output: Write each point, its label and the prediction to this file.
        table, graph, labels: As in `dimension`.
        report, decimal, encoding, sheet, threads, seed, time_limit: As in `combine`.
    """
    options = given(locals(), "table", "stream")
    if stream is None:
        answer, predictions = _native.learn(_frames.native(_frames.collected(table)), None, options)
    else:
        if not _frames.is_table(stream):
            pairs = list(stream)
            stream = {"point": [str(point) for point, _ in pairs], "label": [float(label) for _, label in pairs]}
        answer, predictions = _native.learn(_class(table, options), _frames.native(_frames.collected(stream)), options)
    result = Learned(answer)
    result.predictions = np.array(predictions)
    warn(result.warnings)
    return result
