"""Search times for the dimensions, beside those listed for a reference bitset search on one thread."""

import csv

from common import SHARED, command, heading, row, seconds


def main() -> None:
    if not SHARED.is_dir():
        print("Dimensions: skipped, since ../shared/data is not there")
        return
    heading(
        "Dimensions that take the reference 10 ms or more",
        "Class",
        "dimension",
        "one thread",
        "two threads",
        "reference",
    )
    for folder, options in [("classes", []), ("graphs", ["--graph"])]:
        for case in csv.DictReader((SHARED / folder / "values.csv").read_text().splitlines()):
            for which, listed in [("littlestone", case["reference_ldim_s"]), ("vc", case["reference_vc_s"])]:
                if not listed.startswith(">") and float(listed) >= 0.01:
                    runs = (
                        command("dimension", SHARED / folder / case["file"], *options, "--only", which, "--threads", n)
                        for n in (1, 2)
                    )
                    row(
                        case["file"].partition(".")[0],
                        which,
                        *(seconds(run[which]["seconds"]) for run in runs),
                        seconds(float(listed)),
                    )


if __name__ == "__main__":
    main()
