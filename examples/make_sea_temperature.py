"""Makes sea_temperature.csv: five models' forecasts, one month ahead, of the sea's temperature off Peru.

The series is NOAA's Niño 1+2 index in °C (public domain), as statsmodels ships it.
Needs statsmodels and statsforecast.
"""

from pathlib import Path

import pandas as pd
from statsforecast import StatsForecast, models
from statsmodels.datasets import elnino

temperatures = elnino.load_pandas().data.drop(columns="YEAR").to_numpy().ravel()
months = pd.date_range("1950-01-01", periods=len(temperatures), freq="MS")
experts = [
    models.Naive(alias="last_month"),
    models.SeasonalNaive(12, alias="last_year"),
    models.SeasonalWindowAverage(12, 20, alias="climate"),
    models.AutoRegressive([1, 2, 12], alias="autoregression"),
    models.Theta(12, alias="theta"),
]
series = pd.DataFrame({"unique_id": "nino", "ds": months, "y": temperatures})
backtest = StatsForecast(experts, freq="MS").cross_validation(df=series, h=1, n_windows=360)
table = backtest.drop(columns=["unique_id", "cutoff"]).rename(columns={"ds": "date"})
table.to_csv(Path(__file__).with_name("sea_temperature.csv"), index=False, float_format="%.2f")
