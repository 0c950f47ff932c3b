"""The default rule's errors beside its peers', as ratios. Below 1 is better."""

import csv
import runpy
from collections.abc import Iterable
from itertools import product
from statistics import geometric_mean
from typing import Any

import backtests
import hedgerow as hr
import numpy as np
import pandas as pd
import peers
import short_backtests
from common import BINARY, SHARED, command, heading, row


def table(title: str, cases: Iterable[tuple[str, list[object]]]) -> None:
    heading(title, "Data", "default", "with `--no-pool`", "inverse error", "plain mean", "best expert, in hindsight")
    ratios = []
    for name, arguments in cases:
        mlpol = command("combine", *arguments, "--rule", "mlpol")["scores"]
        variants: list[list[str]] = [[], ["--no-pool"], ["--rule", "inverse-error"]]
        ours = [command("combine", *arguments, *more)["scores"]["combined"] for more in variants]
        ratios.append([score / mlpol["combined"] for score in (*ours, mlpol["mean"], mlpol["best_expert"])])
        row(name, *(f"{ratio:.3f}" for ratio in ratios[-1]))
    row("**geometric mean**", *(f"**{geometric_mean(column):.3f}**" for column in zip(*ratios, strict=True)))


def short_table(title: str, held_out: bool) -> None:
    heading(title, "Data", "default", "with `--no-pool`", "MLpol", "median", "inverse MSE", "greedy", "stacking")
    ratios = []
    for name, whole in short_backtests.tables(held_out):
        jobs = []
        for left_out in ([], short_backtests.CRUDE):
            table = whole.drop(columns=left_out).reset_index(drop=True)
            experts = list(table.columns.difference(["unique_id", "ds", "cutoff", "y", "scale"]))
            variants: list[dict[str, Any]] = [{}, {"pool": False}, {"rule": "mlpol"}]
            forecasts = [hr.combine(table, experts=experts, **options).combined for options in variants]
            forecasts += [table[experts].median(axis=1)]
            forecasts += [peers.refitted(table, experts, fit) for fit in (None, peers.greedy, peers.stacking)]
            mean = scaled_errors(table, table[experts].mean(axis=1))
            jobs.append([geometric_mean(scaled_errors(table, forecast) / mean) for forecast in forecasts])
        ratios.append([geometric_mean(column) for column in zip(*jobs, strict=True)])
        row(name, *(f"{ratio:.3f}" for ratio in ratios[-1]))
    row("**geometric mean**", *(f"**{geometric_mean(column):.3f}**" for column in zip(*ratios, strict=True)))


def scaled_errors(table: Any, forecast: Any) -> Any:
    """MASE and RMSSE, over all windows but the first."""
    errors = ((forecast - table.y) / table.scale)[table.cutoff > table.cutoff.min()]
    return np.array([errors.abs().mean(), np.sqrt((errors**2).groupby([table.unique_id, table.cutoff]).mean()).mean()])


def intervals() -> None:
    heading("Intervals on short backtests that had no say", "Data", "80% interval covers", "95% interval covers")
    for name, table in short_backtests.tables(held_out=True):
        ends = hr.combine(table, ignore="scale", level=[80, 95]).summary.coverage
        row(name, *(f"{ends[at].inside:.0%}" for at in (1, 0)))


def shared_scores() -> None:
    tools = {
        name: runpy.run_path(str(SHARED.parent / "tools" / f"score-{name}")) for name in ("panels", "distributions")
    }
    panels = tools["panels"]["results"](SHARED / "panels", tools["panels"]["by_command"](BINARY, ["--level", "80,95"]))
    others = (tools["distributions"]["results"](BINARY, SHARED / name) for name in ("quantiles", "probabilities"))
    for title, scores in zip(["Nine panels", "Quantiles", "Class probabilities"], [panels, *others], strict=True):
        shown = scores.drop(columns=["released", "recipe"], errors="ignore")
        heading(f"{title}, which had a say", "Data", *(name.replace("_", " ") for name in shown))
        for name, own in shown.iterrows():
            row(name, *("" if np.isnan(score) else f"{score:.3f}" for score in own))


def typos() -> None:
    """One value of the first third is multiplied by 1,000, and the other two thirds are scored."""
    rises = []
    for name in ["electric_load", "uk_electricity", "regional_load"]:
        clean = pd.read_csv(SHARED / "forecasts" / f"{name}.csv").drop(columns="time").astype(float)
        third = len(clean) // 3
        frames = [clean]
        for place in product([*range(8), *(third * part // 4 for part in range(1, 5))], [0, 1, -1]):
            frames.append(clean.copy())
            frames[-1].iloc[place] *= 1000
        errors = [np.linalg.norm((hr.combine(frame).combined - clean.y)[third + 1 :]) for frame in frames]
        rises += [error / errors[0] - 1 for error in errors[1:]]
    print(
        f"\nOf {len(rises)} typos of ×1,000 in the first third of three of these series, {sum(np.less(rises, 0.03))} "
        f"raise the later RMSE by under 3%. The largest rise is {max(rises):.1%}."
    )


def main() -> None:
    short_table("Short backtests that had a say", held_out=False)
    short_table("Short backtests that had none", held_out=True)
    intervals()
    if SHARED.is_dir():
        shared_scores()
        folder = SHARED / "forecasts"
        suite = csv.DictReader((folder / "suite.csv").read_text().splitlines())
        table(
            "Published forecasts, which had a say",
            (
                (
                    case["file"][:-4],
                    [folder / case["file"], *(["--horizon", case["horizon"]] if case["horizon"] else [])],
                )
                for case in suite
            ),
        )
        alone, mlpol = (
            command("combine", folder / "flusight_quantiles.csv", *more)["scores"] for more in ([], ["--rule", "mlpol"])
        )
        print(
            f"\nPinball loss on flusight_quantiles: {alone['combined']:.1f}; "
            f"MLpol {mlpol['combined']:.1f}; median {mlpol['median']:.1f}"
        )
        typos()
    else:
        print("Accuracy on published forecasts: skipped, since ../shared/data is not there")
    table("Long backtests that had a say", ((name, [path]) for name, path in backtests.files(held_out=False)))
    table("Long backtests that had none", ((name, [path]) for name, path in backtests.files(held_out=True)))


if __name__ == "__main__":
    main()
