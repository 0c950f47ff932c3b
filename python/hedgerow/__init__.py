"""Learning from expert advice, with proven guarantees.

Keyword arguments are the command line's options, with underscores.
"""

from hedgerow import spark
from hedgerow._arrays import CombinedArrays, combine_arrays
from hedgerow._combine import Combined, combine
from hedgerow._jobs import Learned, Solution, dimension, hedge, inspect, learn, retire, simulate, solve, undo, verify
from hedgerow._native import VERSION, Bandit, Combiner, Decision, Hedge
from hedgerow._results import Fields, Report, Result

__version__ = VERSION
__all__ = [
    "Bandit",
    "Combined",
    "CombinedArrays",
    "Combiner",
    "Decision",
    "Fields",
    "Hedge",
    "Learned",
    "Report",
    "Result",
    "Solution",
    "combine",
    "combine_arrays",
    "dimension",
    "hedge",
    "inspect",
    "learn",
    "retire",
    "simulate",
    "solve",
    "spark",
    "undo",
    "verify",
]
