"""sktime's forecasters, combined from their backtests to a forecast with intervals."""

import hedgerow as hr
import pandas as pd
from sktime.datasets import load_airline
from sktime.forecasting.exp_smoothing import ExponentialSmoothing
from sktime.forecasting.model_evaluation import evaluate
from sktime.forecasting.naive import NaiveForecaster
from sktime.forecasting.theta import ThetaForecaster
from sktime.split import ExpandingWindowSplitter

passengers, steps = load_airline(), [1, 2, 3]
forecasters = {
    "last_year": NaiveForecaster(sp=12),
    "theta": ThetaForecaster(sp=12),
    "smoothing": ExponentialSmoothing(seasonal="mul", sp=12),
}


def backtest_of(name: str) -> pd.Series:
    """One forecaster's forecasts, by their cutoff and time."""
    windows = ExpandingWindowSplitter(steps, initial_window=60, step_length=3)
    folds = evaluate(forecasters[name], windows, passengers, return_data=True)
    return pd.concat(list(folds["y_pred"]), keys=list(folds["cutoff"]), names=["cutoff", "time"])


result = hr.combine({name: backtest_of(name) for name in forecasters}, outcomes=passengers, level=[80, 95])
print(result)

future = {name: forecaster.fit_predict(passengers, fh=steps) for name, forecaster in forecasters.items()}
forecasts = result.predict(future).frame
print(forecasts)
