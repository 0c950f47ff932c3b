"""Every rule, loss and output on small and large inputs, and growth with size."""

import subprocess
from functools import partial

import hedgerow as hr
import numpy as np
from common import BINARY, SCRATCH, best_time, heading, row, seconds
from learners import panel
from tables import frame, peak_megabytes, run

RULES = ["auto", "hedge", "fixed-share", "mlpol", "mlprod", "mlewa", "boa", "ogd", "ridge", "leader", "mean", "median"]
LOSSES = ["absolute", "percentage", "pinball:0.9", "expectile:0.9"]
EXTRAS = [
    "",
    "-o out.csv",
    "-o out.csv --keep",
    "--weights out.csv",
    "--horizon 5",
    "--pool",
    "--loss absolute",
    "--oracle linear",
    "--switches 5",
    "--report out.html",
]


def rules() -> None:
    panels = [panel(*shape) for shape in [(1, 20_000, 10), (400, 100, 10), (1, 1000, 200)]]
    heading(
        "Nanoseconds for each forecast, on one thread",
        "Options",
        "one series of 10",
        "many series of 10",
        "one series of 200",
    )
    cases = [{"rule": rule} for rule in RULES] + [{"rule": "mlpol", "loss": loss} for loss in LOSSES]
    for options in cases:
        times = (
            best_time(partial(hr.combine_arrays, *data, experts=None, threads=1, **options), 0.03) / data[0].size
            for data in panels
        )
        row(", ".join(options.values()), *(f"{time * 1e9:.1f}" for time in times))


def extras() -> None:
    frame(2000, 200, 10, 3).write_csv(SCRATCH / "t.csv")
    heading("`combine` on 2,000 series × 200 rounds × 10 experts", "Options", "time")
    for extra in EXTRAS:
        command = [str(BINARY), "combine", "t.csv", *extra.split()]
        row(
            f"`{extra}`" if extra else "none",
            seconds(best_time(partial(subprocess.check_output, command, cwd=SCRATCH), 0, 2)),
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
    np.save(SCRATCH / "game.npy", np.random.default_rng().uniform(-1, 1, (10_000, 10_000)))
    solve = ["solve", SCRATCH / "game.npy", "--tolerance", 1e-4]
    time, memory = best_time(partial(run, *solve), 0, 1), peak_megabytes(*solve)
    print(f"\nA dense 10,000² game (800 MB) to 1e-4: {seconds(time)}, {memory:.0f} MB")
    (SCRATCH / "game.npy").unlink()


if __name__ == "__main__":
    rules()
    extras()
    growth()
