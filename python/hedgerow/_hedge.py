"""Hedging over the actions of a table."""

from typing import Any

from hedgerow import _frames, _native
from hedgerow._options import ActionRule, DateOrder, DecimalMark, FilePath, Name, Names, Range, Switch, Tuning, given
from hedgerow._results import Result, warn
from hedgerow.fields import RegretFields


class Hedged(Result, RegretFields):
    """What `hedge` returns."""

    next_weights: dict[str, float]
    best_action: str
    rule: str
    tuning: str
    gains: bool
    sampled_loss: float | None
    next_action: str | None
    unused_columns: list[str]
    warnings: list[str]


def hedge(
    losses: Any,
    *,
    rule: ActionRule | None = None,
    tuning: Tuning | None = None,
    learning_rate: float | None = None,
    range: Range | None = None,
    gains: Switch = False,
    sample: Switch = False,
    seed: int | None = None,
    time: Name | None = None,
    ignore: Names | None = None,
    state: FilePath | None = None,
    weights: FilePath | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
    dates: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
) -> Hedged:
    """Splits a stake among actions, from a table of their losses. `Hedge` goes round by round.

    >>> round(hedge({"a": [0, 0], "b": [1, 1]}, tuning="rwm:0.5").next_weights["a"], 12)
    0.8

    Args:
        losses: A row for each round and a column for each action: an array, a frame, a dict of columns or a path.
        rule: By default "hedge". Others are "fixed-share", "mlpol", "mlprod", "mlewa", "boa", "leader" and "mean".
        tuning: How Hedge's rate is set: "adaptive" (the default), "anytime", "doubling", "rounds:T", "loss:L",
            "rwm:EPS", "rwm-rounds:T" or "rwm-loss:L".
        learning_rate: A fixed rate, per unit of loss.
        range: The least and the greatest value. By default there are none, or 0 and 1 for a tuning that needs them.
        gains: The values are gains, of which more is better.
        sample: Also draw one action in each round.
        seed: The seed of those draws.
        time: The column that orders the rounds. By default `time`, `ds`, `date` or `round`, or else the rows' order.
        ignore: Columns that are not actions.
        state: A file to continue from, if it exists, and to save to.
        weights, output: Write each round's allocation to this file.
        report, dates, decimal, encoding, sheet, threads, time_limit: As in `combine`.
    """
    options = given(locals(), "losses")
    if not _frames.is_table(losses):
        columns = _frames.matrix(losses, "the losses", options).T
        losses = dict(zip(_frames.numbered(len(columns)), columns, strict=True))
    losses = _frames.collected(losses)
    result = Hedged(_native.hedge(_frames.with_index(losses), _frames.with_labels(options, losses)))
    warn(result.warnings)
    return result
