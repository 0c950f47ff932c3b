"""A daily step with a full state: its time, the state's size and the peak memory."""

import time

import numpy as np
import polars as pl
from common import SCRATCH, heading, peak_megabytes, row, run, seconds

DAYS = 71


def step(series: int, horizons: int, experts: int, *options: str) -> None:
    """No number is rounded, which is the worst case for the size."""
    random, state = np.random.default_rng(0), SCRATCH / "daily.state"
    truth = 100 + random.normal(size=(series, DAYS + horizons)).cumsum(axis=1)
    table, known = SCRATCH / "today.parquet", SCRATCH / "known.parquet"

    def write(first: int, end: int) -> None:
        names, cutoffs, steps = np.mgrid[:series, first:end, 1 : horizons + 1].reshape(3, -1)
        y = truth[names, cutoffs + steps]
        keys = {"series": names, **({"cutoff": cutoffs} if horizons > 1 else {}), "time": cutoffs + steps}
        forecasts = {f"e{k}": y + random.normal(0.1 * k, 1 + k % 5, y.size) for k in range(experts)}
        pl.DataFrame(keys | forecasts).write_parquet(table, compression="uncompressed")
        names, times = np.mgrid[:series, max(first, 1) : end].reshape(2, -1)
        pl.DataFrame({"series": names, "time": times, "y": truth[names, times]}).write_parquet(known)

    state.unlink(missing_ok=True)
    arguments, times, peaks = ["combine", table, "--outcomes", known, "--state", state, *options], [], []
    for first in range(0, DAYS - 3, 17):
        write(first, first + 17)
        run(*arguments)
    for day in range(DAYS - 3, DAYS):
        write(day, day + 1)
        start = time.perf_counter()
        peaks.append(peak_megabytes(*arguments, "-o", SCRATCH / "out.parquet"))
        times.append(time.perf_counter() - start)
    size, case = state.stat().st_size, f"{series:,} × {horizons} × {experts} {' '.join(options)}".strip()
    row(
        case, seconds(min(times)), f"{size / 1e6:,.0f} MB", f"{size / series / 1e3:.1f} KB", f"{max(peaks[1:]):,.0f} MB"
    )
    for path in (state, table, known):
        path.unlink()


def main() -> None:
    heading(
        "One daily step, with a full window", "Series × horizons × experts", "time", "state", "a series", "peak memory"
    )
    step(100_000, 1, 10, "--rule", "mlpol")
    step(100_000, 1, 10)
    step(2_000, 28, 5, "--level", "80,95")
    step(20_000, 28, 5)


if __name__ == "__main__":
    main()
