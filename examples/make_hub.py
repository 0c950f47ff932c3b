"""Makes a small forecast hub in the folder `hub`, from sea_temperature.csv. Needs only Python."""

import csv
from pathlib import Path

months = list(csv.DictReader(Path(__file__).with_name("sea_temperature.csv").read_text().splitlines()))[-60:]
for model, spread in [("climate", 1.3), ("autoregression", 0.9), ("theta", 0.6)]:
    folder = Path("hub/model-output") / f"demo-{model}"
    folder.mkdir(parents=True, exist_ok=True)
    for month in months:
        lines = ["reference_date,target,horizon,location,target_end_date,output_type,output_type_id,value"]
        for level, side in [(0.1, -1), (0.5, 0), (0.9, 1)]:
            lines.append(
                f"{month['date']},sst,0,12,{month['date']},quantile,{level},{float(month[model]) + side * spread:.2f}"
            )
        (folder / f"{month['date']}-demo-{model}.csv").write_text("\n".join(lines) + "\n")

# Each month's temperature is published at the start of the next.
published = [
    f"{month['date']},12,{after['date']},{month['y']}\n" for month, after in zip(months, months[1:], strict=False)
]
Path("hub/target-data").mkdir(exist_ok=True)
Path("hub/target-data/time-series.csv").write_text("target_end_date,location,as_of,observation\n" + "".join(published))
