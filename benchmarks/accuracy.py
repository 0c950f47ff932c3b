"""The default rule's RMSE as a ratio to MLpol's. Below 1 is better."""

import csv
from collections.abc import Iterable
from statistics import geometric_mean

import backtests
from common import SHARED, command, heading, row


def table(title: str, cases: Iterable[tuple[str, list[object]]]) -> None:
    heading(title, "Data", "default", "with `--pool`", "plain mean", "best expert, in hindsight")
    ratios = []
    for name, arguments in cases:
        mlpol = command("combine", *arguments, "--rule", "mlpol")["scores"]
        default, pooled = (command("combine", *arguments, *more)["scores"]["combined"] for more in ([], ["--pool"]))
        ratios.append([score / mlpol["combined"] for score in (default, pooled, mlpol["mean"], mlpol["best_expert"])])
        row(name, *(f"{ratio:.3f}" for ratio in ratios[-1]))
    row("**geometric mean**", *(f"**{geometric_mean(column):.3f}**" for column in zip(*ratios, strict=True)))


def main() -> None:
    if SHARED.is_dir():
        folder = SHARED / "forecasts"
        suite = csv.DictReader((folder / "suite.csv").read_text().splitlines())
        table(
            "Accuracy on published forecasts",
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
    else:
        print("Accuracy on published forecasts: skipped, since ../shared/data is not there")
    table(
        "Accuracy on backtests of standard models", ((name, [path]) for name, path in backtests.files(held_out=False))
    )
    table("Accuracy on held-out backtests", ((name, [path]) for name, path in backtests.files(held_out=True)))


if __name__ == "__main__":
    main()
