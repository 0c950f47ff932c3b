"""The parts of results. Each is a dict, as in the command's JSON, whose entries are typed attributes too."""

from functools import cache
from types import UnionType
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, get_type_hints


class HasFields:
    """Gives the entries of a JSON object as the attributes that a subclass declares. Absent ones are empty."""

    def _entries(self) -> dict[str, Any]:
        raise NotImplementedError

    # Type checkers must not see this, or any name would pass.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name.startswith("__") or name.startswith("_") and not isinstance(self, dict):
                raise AttributeError(name)
            entries, hint = self._entries(), _declared(type(self)).get(name)
            if hint is None and name not in entries:
                raise AttributeError(f"there is no field {name!r}; there are {', '.join(entries)}")
            value = self.__dict__[name] = _typed(hint, entries.get(name, entries.get(name.removesuffix("_"))))
            return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *get_type_hints(type(self))})


_declared = cache(get_type_hints)


def _typed(hint: Any, value: Any) -> Any:
    if isinstance(hint, UnionType):
        return None if value is None else _typed(get_args(hint)[0], value)
    if get_origin(hint) is list:
        return [_typed(get_args(hint)[0], item) for item in value or ()]
    is_part = isinstance(hint, type) and issubclass(hint, Fields)
    return hint(value) if is_part and value is not None else value


class Fields(HasFields, dict[str, Any]):
    """A dict whose entries are also attributes."""

    def _entries(self) -> dict[str, Any]:
        return self


class Scores(Fields):
    """The combination, the mean, the median and the best choices in hindsight. Under square loss each is an RMSE."""

    combined: float | None
    mean: float | None
    median: float | None
    best_expert: float | None
    best_convex: float | None
    best_linear: float | None
    best_switching: float | None


class Verdict(Fields):
    """Whether combining helped. `share` is how much lower its score is than `against`'s, with a 95% `interval`."""

    word: Literal["helped", "harmed", "unclear", "too few"]
    against: str | None
    share: float | None
    interval: list[float] | None
    series_share: float | None
    scored_rows: int


class Gain(Fields):
    """How much lower the combination's score is than the plain mean's."""

    share: float
    interval: list[float] | None
    series_share: float | None


class Coverage(Fields):
    """How often outcomes lay at or below a quantile, and inside the interval that it begins."""

    level: float
    at_or_below: float
    inside: float | None


class Forecaster(Fields):
    """One forecaster's scores. `relative` is its score over the combination's, with each series on its own scale."""

    name: str
    role: Literal["combination", "alternative", "baseline", "expert"]
    scored_rows: int
    score: float | None
    combined: float | None
    relative: float | None
    mae: float | None
    rmse: float | None
    bias: float | None
    wape: float | None
    mase: float | None
    rmsse: float | None
    wis: float | None
    coverage: list[Coverage]


class Mix(Fields):
    """The best fixed weights in hindsight."""

    weights: dict[str, float]
    score: float
    relative: float


class HorizonScores(Fields):
    """The scores at one horizon."""

    horizon: int
    scored_rows: int
    scores: Scores
    forecasters: list[Forecaster]


class ScorecardFields:
    measure: str
    scored_rows: int
    verdict: Verdict
    other_verdicts: list[Verdict]
    junk: list[str]
    forecasters: list[Forecaster]
    best_mix: Mix | None
    scores: Scores
    gain: Gain | None
    expert_scores: dict[str, float | None]
    horizons: list[HorizonScores]
    coverage: list[Coverage]


class Scorecard(Fields, ScorecardFields):
    """All the scores of the point forecasts, or of the quantiles."""


class Roles(Fields):
    """Which column was taken for what. `unused` has pairs of a column and the reason."""

    target: str | None
    time: str | None
    time_reading: str | None
    outcome_time: str | None
    layout: str | None
    horizon: str | None
    by: list[str]
    cutoff: str | None
    quantile: str | None
    class_: str | None
    event: list[str]
    model: str | None
    value: str | None
    unused: list[list[str]]


class SetAside(Fields):
    """A wild forecast or outcome that was not used."""

    row: int | None
    series: str
    time: str | None
    expert: str | None
    message: str


class Covered(Fields):
    """The `share` of outcomes in the intervals that should hold `level` of them."""

    level: float
    share: float


class IssuedScores(Fields):
    """How the forecasts that a state issued have done."""

    rounds: int
    measure: str
    combined: float
    mean: float
    coverage: list[Covered]


class TimeScores(IssuedScores):
    """The same for one time."""

    time: str


class StateChange(Fields):
    """What a run did to its state."""

    issued: int
    corrected: int
    repeated: int
    too_old: int
    outcomes_arrived: int
    revised: int
    revised_too_late: int
    too_late: int
    unmatched: int
    new_series: int
    scores: IssuedScores | None
    rerun: bool


class RegretFields:
    rounds: int
    loss: float
    """The learner's total. A gain counts as a negative loss."""
    best_loss: float
    """The best single choice's total."""
    regret: float
    bound: float | None
    """The most regret that theory allows, where a theorem applies."""


class Regret(Fields, RegretFields):
    """The total loss of the rule "hedge", beside that of each series' best expert."""


class SummaryFields(ScorecardFields):
    rule: str
    loss: str
    horizon: int | None
    pool: bool
    rows: int
    series: int
    experts: list[str]
    quantiles: Scorecard | None
    baselines: list[str]
    regret: Regret | None
    columns: Roles
    set_aside: list[SetAside]
    state: StateChange | None
    notes: list[str]
    warnings: list[str]


class Summary(Fields, SummaryFields):
    """Everything that `hedgerow combine --json` prints."""


class Quiet(Fields):
    """An expert or series that has not been heard of since `last`."""

    name: str
    last: str | None


class Track(Fields):
    """What a state holds for one series, horizon and quantile."""

    series: str
    horizon: int | None
    quantile: float | None
    rounds: int
    last_time: str | None
    scored_rounds: int
    measure: str
    scores: dict[str, float | None]
    waiting: list[str]
    weights: dict[str, float]
    offset: float


class Bounds(Fields):
    """A dimension lies from `lower` to `upper`, which are equal unless the search was stopped."""

    lower: int
    upper: int
    seconds: float


class Proven(Fields):
    """What a certificate proves of a dimension."""

    lower: int | None
    upper: int | None


class Round(Fields):
    """One round of a trace. Over actions it has only `round`, `weights` and `losses`."""

    round: int
    point: str | None
    value: float | None
    """For a point between 0 and 1, the nearest float."""
    prediction: float | None
    label: int | None
    mistakes: float | None
    """So far."""
    version_space: int | None
    """How many hypotheses fit after the round."""
    dimension: int | None
    """Their Littlestone dimension."""
    hypotheses: list[str]
    """The first eight of them."""
    weights: list[float]
    losses: list[float]


class Offline(Fields):
    """How ERM did with all the examples at once. Totals are for as many fresh examples as there were rounds."""

    excess_rate: float
    excess: float
    bound: float
    """The most that theory allows of `excess`, in expectation."""
    vc: int
    online_bound: float | None
    """The regret that the agnostic learner is proven to keep on any labels."""


class Agent(Fields):
    """One agent of a ranking. Its intervals are the middle 95% of the resamples."""

    name: str
    rank: int
    rank_low: int
    rank_high: int
    rating: float | None
    """Bradley–Terry, in Elo points with a mean of 1000."""
    low: float | None
    """Around the rating or, with none, the Nash rating."""
    high: float | None
    nash_rating: float
    """Its expected result against the equilibrium."""
    nash_low: float | None
    nash_high: float | None
    nash_weight: float
    mean_score: float | None
    battles: float | None


class Task(Fields):
    """A task, with its probability in the equilibrium."""

    name: str
    weight: float
