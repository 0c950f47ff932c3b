"""statsforecast's and mlforecast's models, combined from their backtests to a forecast with intervals."""

import hedgerow as hr
import pandas as pd
from mlforecast import MLForecast
from sklearn.linear_model import LinearRegression
from statsforecast import StatsForecast, models
from statsmodels.datasets import macrodata

# US quarterly economic series, which are in the public domain.
data = macrodata.load_pandas().data.assign(ds=pd.date_range("1959-01-01", periods=203, freq="QS"))
history = data.melt("ds", ["unemp", "infl", "tbilrate"], var_name="unique_id", value_name="y")

classical = StatsForecast([models.Naive(), models.SeasonalNaive(4), models.WindowAverage(8)], freq="QS")
learned = MLForecast(LinearRegression(), freq="QS", lags=[1, 2, 3, 4])

# Both must use the same windows. Each window's `cutoff` tells hedgerow what was known.
windows = {"df": history, "h": 4, "n_windows": 40, "step_size": 1}
backtest = classical.cross_validation(**windows).merge(
    learned.cross_validation(**windows).drop(columns="y"), on=["unique_id", "ds", "cutoff"]
)
future = classical.forecast(df=history, h=4).merge(learned.fit(history).predict(4), on=["unique_id", "ds"])

result = hr.combine(backtest, level=[80, 95])
print(result)
forecasts = result.predict(future).frame
print(forecasts[["unique_id", "ds", "combined", "combined-lo-80", "combined-hi-80"]])
