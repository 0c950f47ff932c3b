"""Learning from expert advice, with proven guarantees.

Its main job is to combine competing forecasts:

>>> backtest = {"y": [10, 11, 12], "arima": [10, 11, 12], "gbm": [14, 15, 16]}
>>> result = combine(backtest, rule="mlpol")
>>> result.predict({"arima": [13], "gbm": [17]}).combined.tolist()
[13.0]

Forecasts: `combine` for tables, `combine_arrays` for NumPy, `Combiner` for a round at a time, and `spark.combine`.
Your own `Loss` or `Rule` works with each. `inspect`, `undo` and `retire` look after a daily job's state file.

Actions: `hedge`, `Hedge` and `Bandit`. Games: `solve` and `rank`.
Learning theory: `dimension`, `verify`, `learn` and `simulate`.
"""

from hedgerow import fields, spark
from hedgerow._arrays import CombinedArrays, combine_arrays
from hedgerow._combine import combine
from hedgerow._combined import Combined
from hedgerow._concepts import Dimensions, Learned, Verified, dimension, learn, verify
from hedgerow._games import Solution, Solutions, solve, solve_batch
from hedgerow._hedge import Hedged, hedge
from hedgerow._native import VERSION, Bandit, Combiner, Decision, Hedge, Loss, Rule
from hedgerow._rank import Ranking, rank
from hedgerow._results import Report, Result
from hedgerow._simulate import Player, Predictor, Simulated, simulate
from hedgerow._states import Inspection, Retired, Undone, inspect, retire, undo
from hedgerow.fields import Fields

__version__ = VERSION
__all__ = [
    "Bandit",
    "Combined",
    "CombinedArrays",
    "Combiner",
    "Decision",
    "Dimensions",
    "Fields",
    "Hedge",
    "Hedged",
    "Inspection",
    "Learned",
    "Loss",
    "Player",
    "Predictor",
    "Ranking",
    "Report",
    "Result",
    "Retired",
    "Rule",
    "Simulated",
    "Solution",
    "Solutions",
    "Undone",
    "Verified",
    "combine",
    "combine_arrays",
    "dimension",
    "fields",
    "hedge",
    "inspect",
    "learn",
    "rank",
    "retire",
    "simulate",
    "solve",
    "solve_batch",
    "spark",
    "undo",
    "verify",
]
