"""statsforecast's backtest and forecasts go straight in, and combined forecasts and intervals come out."""

import hedgerow as hr
import pandas as pd
from statsforecast import StatsForecast, models
from statsmodels.datasets import macrodata

# US quarterly economic series, which are in the public domain.
data = macrodata.load_pandas().data.assign(ds=pd.date_range("1959-01-01", periods=203, freq="QS"))
history = data.melt("ds", ["unemp", "infl", "tbilrate"], var_name="unique_id", value_name="y")
forecaster = StatsForecast(
    [models.Naive(), models.SeasonalNaive(4), models.HistoricAverage(), models.RandomWalkWithDrift()], freq="QS"
)

backtest = forecaster.cross_validation(df=history, h=2, n_windows=80, level=[80])
future = forecaster.forecast(df=history, h=2, level=[80])
result = hr.combine([backtest, future])

print(result)
print(result.frame.tail(len(future))[["unique_id", "ds", "combined", "combined-lo-80", "combined-hi-80"]].to_string())
