"""Whole commands on large files, beside polars only reading them."""

import shutil
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from common import ROOT, SCRATCH, Timing, best_time, heading, median_draw, peak_megabytes, run, seconds, versus
from numpy.random import Generator

FOLDER = SCRATCH / "tables"


def frame(series: int, rounds: int, experts: int, digits: int = 15, random: Generator | None = None) -> pl.DataFrame:
    random = random or np.random.default_rng(0)
    y = 100 + random.normal(size=(series, rounds)).cumsum(axis=1).ravel()
    keys = {"series": np.repeat([f"s{number}" for number in range(series)], rounds)} if series > 1 else {}
    forecasts = {f"e{k}": (y + random.normal(0.1 * (k % 5), 1 + k % 7, y.size)).round(digits) for k in range(experts)}
    return pl.DataFrame({**keys, "time": np.tile(np.arange(rounds), series), "y": y.round(digits), **forecasts})


def wide(
    series: int, rounds: int, experts: int, digits: int = 15, ending: str = "csv", dropped: tuple[str, ...] = ()
) -> Callable[[Generator], Path]:
    def write(random: Generator) -> Path:
        table, path = frame(series, rounds, experts, digits, random).drop(dropped), FOLDER / f"table.{ending}"
        table.write_csv(path) if ending == "csv" else table.write_parquet(path)
        return path

    return write


def long(random: Generator) -> Path:
    table = frame(1500, 200, 10, 3, random).unpivot(index=["series", "time", "y"], variable_name="model")
    table.write_csv(FOLDER / "long.csv")
    return FOLDER / "long.csv"


def hub(random: Generator, models: int = 40, weeks: int = 32, places: int = 53) -> Path:
    """A season of the size of the CDC's FluSight: a file for each model and week, with five horizons and 23 levels."""
    levels = np.array([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99])
    dates = pl.date_range(date(2024, 1, 6), date(2025, 1, 6), "1w", eager=True)[: weeks + 5]
    truth = np.exp(5 + random.normal(0, 0.1, (len(dates), places)).cumsum(axis=0))
    names = pl.Series([f"{place:02}" for place in range(places)])
    place, step, level = np.indices((places, 5, len(levels))).reshape(3, -1)
    for model, week in np.ndindex(models, weeks):
        spread = 0.1 + 0.01 * model
        errors = random.normal(0, spread, (places, 5))[place, step] + spread * np.log(levels / (1 - levels))[level] / 2
        columns = {
            "reference_date": dates[week],
            "target": "wk inc flu hosp",
            "horizon": step,
            "location": names[place],
            "target_end_date": dates[week + step],
            "output_type": "quantile",
            "output_type_id": levels[level],
            "value": truth[week + step, place] * np.exp(errors),
        }
        folder = FOLDER / "hub" / "model-output" / f"team-m{model}"
        folder.mkdir(parents=True, exist_ok=True)
        pl.DataFrame(columns).write_csv(folder / f"{dates[week]}-team-m{model}.csv")
    week_of, place_of = np.indices(truth.shape).reshape(2, -1)
    outcomes = {"target_end_date": dates[week_of], "location": names[place_of], "observation": truth.ravel().round()}
    (FOLDER / "hub" / "target-data").mkdir()
    pl.DataFrame(outcomes).write_csv(FOLDER / "hub" / "target-data" / "time-series.csv")
    return FOLDER / "hub"


def polars_reading(path: Path) -> object:
    if path.is_dir():
        return pl.read_csv(path / "model-output" / "*" / "*.csv")
    read = pl.read_csv(path) if path.suffix == ".csv" else pl.read_parquet(path)
    return read.pivot("model", index=["series", "time", "y"], values="value") if "model" in read.columns else read


def timed(write: Callable[[Generator], Path], job: str, random: Generator) -> Timing:
    FOLDER.mkdir(exist_ok=True)
    path = write(random)
    size = sum(own.stat().st_size for own in FOLDER.rglob("*") if own.is_file())
    arguments = [*job.split(), *[FOLDER / f"out{path.suffix or '.csv'}"] * job.endswith("-o"), path]
    ours, peer = (best_time(work, 0.5) for work in (partial(run, *arguments), partial(polars_reading, path)))
    memory = peak_megabytes(*arguments)
    shutil.rmtree(FOLDER)
    return ours, peer, f"{size / 1e6:.0f} MB", f"{memory:.0f} MB"


MLPOL, LOSSES = "combine --rule mlpol -o", wide(2500, 200, 10, dropped=("series", "time"))
CASES = {
    "CSV, 2,500 series × 10 experts": (wide(2500, 200, 10), "combine -o"),
    "the same with MLpol": (wide(2500, 200, 10), MLPOL),
    "CSV, one series, two decimals, MLpol": (wide(1, 1_200_000, 10, 2), MLPOL),
    "CSV, 1,000 experts, MLpol": (wide(1, 5400, 1000), MLPOL),
    "Parquet, 5,000 series × 10 experts": (wide(5000, 200, 10, ending="parquet"), "combine -o"),
    "the same Parquet with MLpol": (wide(5000, 200, 10, ending="parquet"), MLPOL),
    "long CSV, MLpol; polars also pivots": (long, MLPOL),
    "a hub's folder, 1,280 files": (hub, "combine -o"),
    "`hedge` on the first CSV's numbers": (LOSSES, "hedge"),
    "the same, writing each round's weights": (LOSSES, "hedge -o"),
}


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    heading("Commands, against polars reading", "Input", "hedgerow", "polars", "speed", "files", "peak memory")
    for case, (write, job) in CASES.items():
        versus(case, *median_draw(partial(timed, write, job), 3))
    small = SCRATCH / "small.csv"
    small.write_text("".join((ROOT / "examples" / "sea_temperature.csv").read_text().splitlines(keepends=True)[:101]))
    print(f"\nA 100-row file: {seconds(best_time(lambda: run('combine', small, '-o', SCRATCH / 'out.csv')))}")


if __name__ == "__main__":
    main()
