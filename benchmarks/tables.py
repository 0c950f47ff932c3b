"""Whole commands on large files, beside polars only reading them."""

from pathlib import Path

import numpy as np
import polars as pl
from common import ROOT, SCRATCH, best_time, heading, peak_megabytes, run, seconds, versus


def frame(series: int, rounds: int, experts: int, digits: int = 15) -> pl.DataFrame:
    random = np.random.default_rng()
    y = 100 + random.normal(size=(series, rounds)).cumsum(axis=1).ravel()
    keys = {"series": np.repeat([f"s{number}" for number in range(series)], rounds)} if series > 1 else {}
    forecasts = {f"e{k}": (y + random.normal(0.1 * (k % 5), 1 + k % 7, y.size)).round(digits) for k in range(experts)}
    return pl.DataFrame({**keys, "time": np.tile(np.arange(rounds), series), "y": y.round(digits), **forecasts})


def compare(case: str, table: pl.DataFrame, name: str, job: str = "combine --rule mlpol -o") -> None:
    path, output = SCRATCH / name, (SCRATCH / f"out_{name}")
    table.write_csv(path) if path.suffix == ".csv" else table.write_parquet(path)

    def peer() -> object:
        read = pl.read_csv(path) if path.suffix == ".csv" else pl.read_parquet(path)
        return read.pivot("model", index=["series", "time", "y"], values="value") if "model" in table.columns else read

    arguments = [*job.split(), *[output] * job.endswith("-o"), path]
    memory = f"{peak_megabytes(*arguments):.0f} MB ({table.height * table.width * 8 / 1e6:.0f})"
    versus(f"{case}, {path.stat().st_size / 1e6:.0f} MB", best_time(lambda: run(*arguments)), best_time(peer), [memory])
    path.unlink()
    output.unlink(missing_ok=True)


def main() -> None:
    heading(
        "Commands, against polars reading the file", "Input", "hedgerow", "polars", "speed", "peak memory (the numbers)"
    )
    many = frame(2500, 200, 10)
    compare("CSV, 2,500 series × 10 experts", many, "t.csv")
    compare("the same with the default rule", many, "t.csv", "combine -o")
    compare("CSV, one series, two decimals", frame(1, 1_200_000, 10, 2), "t.csv")
    compare("CSV, 1,000 experts", frame(1, 5400, 1000), "t.csv")
    compare("`hedge` on the first CSV's numbers", many.drop("series", "time"), "t.csv", "hedge")
    compare("the same, writing each round's weights", many.drop("series", "time"), "t.csv", "hedge -o")
    compare("Parquet", frame(5000, 200, 10), "t.parquet")
    compare(
        "long CSV, with a pivot",
        frame(1500, 200, 10, 3).unpivot(index=["series", "time", "y"], variable_name="model"),
        "t.csv",
    )
    small = SCRATCH / "small.csv"
    small.write_text(
        "".join(Path(ROOT / "examples" / "sea_temperature.csv").read_text().splitlines(keepends=True)[:101])
    )
    print(f"\nA 100-row file: {seconds(best_time(lambda: run('combine', small, '-o', SCRATCH / 'out.csv')))}")


if __name__ == "__main__":
    main()
