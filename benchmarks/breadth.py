"""Each output and format of `combine`, and growth with size."""

import subprocess
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from common import BINARY, SCRATCH, best_time, heading, peak_megabytes, row, run, seconds, versus
from tables import frame

EXTRAS = [
    "",
    "-o out.csv",
    "-o out.csv --keep",
    "--weights out.csv",
    "--horizon 5",
    "--no-pool",
    "--level 80,95",
    "--loss absolute",
    "--oracle linear",
    "--switches 5",
    "--report out.html",
]


def extras() -> None:
    frame(2000, 200, 10, 3).write_csv(SCRATCH / "t.csv")
    heading("`combine` on 2,000 series × 200 rounds × 10 experts", "Options", "time")
    for extra in EXTRAS:
        command = [str(BINARY), "combine", "t.csv", *extra.split()]
        row(
            f"`{extra}`" if extra else "none",
            seconds(best_time(partial(subprocess.check_output, command, cwd=SCRATCH), 0, 2)),
        )


def distributions() -> None:
    table, experts = frame(500, 200, 10, 3), pl.exclude("series", "time", "y", "k")
    heading("500 series × 200 rounds × 10 experts, with five rows each", "Rows", "the default rule", "`--rule mean`")
    levels = (0.05, 0.25, 0.5, 0.75, 0.95)
    quantiles = (table.with_columns(experts + 4 * (level - 0.5), quantile=level) for level in levels)
    classes = pl.concat(table.with_columns(experts.sin() + 1, y=int(at == 0), k=at) for at in range(5))
    classes = classes.with_columns(experts / experts.sum().over("series", "time"))
    for name, rows, options in [("quantiles", pl.concat(quantiles), []), ("classes", classes, ["--class", "k"])]:
        rows.write_parquet(SCRATCH / "t.parquet")
        command = partial(run, "combine", SCRATCH / "t.parquet", *options)
        row(name, *(seconds(best_time(partial(command, "--rule", rule), 0, 2)) for rule in ("auto", "mean")))


def formats() -> None:
    table = frame(500, 200, 10, 3)
    heading("Other formats, with 100,000 rows", "Input", "hedgerow", "polars, reading", "speed")
    dated = table.with_columns(time=pl.date(2024, 1, 1) + pl.duration(days="time"))
    table.write_csv(SCRATCH / "t.csv.gz", compression="gzip")
    table.write_csv(SCRATCH / "comma.csv", separator=";", decimal_comma=True)
    table.write_csv(SCRATCH / "quoted.csv", quote_style="always")
    dated.write_csv(SCRATCH / "dated.csv", date_format="%d/%m/%Y")
    table.to_pandas().to_excel(SCRATCH / "t.xlsx", index=False)
    readers: list[tuple[str, str, Callable[..., object]]] = [
        ("gzip", "t.csv.gz", pl.read_csv),
        ("decimal commas", "comma.csv", partial(pl.read_csv, separator=";", decimal_comma=True)),
        ("every cell in quotes", "quoted.csv", pl.read_csv),
        ("day-first dates", "dated.csv", partial(pl.read_csv, try_parse_dates=True)),
        ("Excel", "t.xlsx", pl.read_excel),
    ]
    for case, name, read in readers:
        versus(
            case, best_time(partial(run, "combine", SCRATCH / name), 0.5), best_time(partial(read, SCRATCH / name), 0.5)
        )


def growth() -> None:
    heading("Ten times the size, with the default rule", "Series × rounds × experts", "file", "time", "peak memory")
    path = SCRATCH / "t.csv"
    for shape in [
        (2500, 200, 10),
        (25_000, 200, 10),
        (100_000, 4, 3),
        (1_000_000, 4, 3),
        (1, 40, 10_000),
        (1, 40, 100_000),
    ]:
        frame(*shape).write_csv(path)
        time, memory = best_time(partial(run, "combine", path), 0, 1), peak_megabytes("combine", path)
        row(
            "{:,} × {:,} × {:,}".format(*shape),
            f"{path.stat().st_size / 1e6:.0f} MB",
            seconds(time),
            f"{memory:.0f} MB",
        )
    path.unlink()
    np.save(SCRATCH / "game.npy", np.random.default_rng(0).uniform(-1, 1, (10_000, 10_000)))
    solve = ["solve", SCRATCH / "game.npy", "--tolerance", 1e-4]
    time, memory = best_time(partial(run, *solve), 0, 1), peak_megabytes(*solve)
    print(f"\nA dense 10,000² game (800 MB) to 1e-4: {seconds(time)}, {memory:.0f} MB")
    (SCRATCH / "game.npy").unlink()


if __name__ == "__main__":
    extras()
    distributions()
    formats()
    growth()
