"""A table as people really save it gives the result of its clean form."""

import gzip
import io
import resource
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import panels
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import BINARY, SHARED, needs_shared, read

FRAME = panels.wide(rounds=40, gaps=0.1)
CLEAN = FRAME.to_csv(index=False)
DAYS = pd.date_range("2023-12-20", periods=40)


def spelled(spell, **options):
    return FRAME.assign(**{name: FRAME[name].map(spell, na_action="ignore") for name in "yabc"}).to_csv(
        index=False, **options
    )


def as_bytes(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def titled_workbook(buffer):
    book = openpyxl.Workbook()
    book.active["B1"] = "Forecasts for 2024"
    for row, values in enumerate([list(FRAME), *FRAME.assign(time=DAYS).itertuples(index=False)], 3):
        for column, value in enumerate(values, 2):
            book.active.cell(row, column, "#N/A" if pd.isna(value) else value)
    book.save(buffer)


VARIANTS = {
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "aligned with spaces": FRAME.to_string(index=False) + "\n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "thousands commas": spelled("{:,.2f}".format),
    "thousands points": spelled(lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,")), sep=";"),
    "thousands spaces": spelled(lambda value: f"{value:,.2f}".replace(",", "\u202f")),
    "currency": spelled("${:,.2f}".format),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "UTF-8 mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.replace("c\n", "prévision à été\n", 1).encode("cp1252"),
    "capitals": CLEAN.replace("time,y", " TIME , Y", 1),
    "titles": "Forecast review\nExported:,2024-01-01\n\n" + CLEAN,
    "padded title": "Forecast review,,,,\n,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "comments": "# made by a script, version 2, on a Monday, at noon\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "NA": FRAME.to_csv(index=False, na_rep="NA"),
    "spreadsheet errors": FRAME.to_csv(index=False, na_rep="#DIV/0!"),
    "pandas index": FRAME.to_csv(),
    "pandas index twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "R's row names, read back": FRAME.assign(X=FRAME.time).to_csv(),
    "R's write.table": FRAME.rename(index=lambda row: str(row + 1)).to_csv(index_label=False, quoting=2),
    "dated index": FRAME.drop(columns="time").set_axis(DAYS).to_csv(),
    "totals": CLEAN + "Total," + ",".join(map(str, FRAME.sum()[1:])) + "\n",
    "unlabelled totals": CLEAN + "," + ",".join(map(str, FRAME.sum()[1:])) + "\n",
    "totals and no time": pd.concat([FRAME, FRAME.sum().to_frame().T]).drop(columns="time").to_csv(index=False),
    "footnote": CLEAN + "\nSource: our own\n",
    "a column of notes": FRAME.assign(note='a 5" pipe,\nbent').to_csv(index=False),
    "an earlier result": FRAME.assign(combined=1.0).to_csv(index=False),
    "calendar columns": FRAME.assign(year=DAYS.year, month=DAYS.month).to_csv(index=False),
    "gzip": gzip.compress(CLEAN.encode()),
    "Parquet": as_bytes(FRAME.to_parquet),
    "Parquet with a dated index": as_bytes(
        FRAME.drop(columns="time").set_axis(DAYS.tz_localize("Europe/Paris")).to_parquet
    ),
    "Parquet in row groups": as_bytes(
        lambda buffer: FRAME.astype({"a": "string"}).to_parquet(buffer, row_group_size=7)
    ),
    "Excel": as_bytes(FRAME.to_excel),
    "Excel with a title": as_bytes(titled_workbook),
    "long": FRAME.melt(["time", "y"], var_name="model").dropna().to_csv(index=False),
    "pivot": FRAME.melt(["time", "y"], var_name="model").pivot(index="time", columns="model").to_csv(),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants(cli, name):
    output = cli.combine(cli.write("variant", VARIANTS[name]))
    if name == "long":
        output = output.sort_values("time")
    assert list(output.combined) == list(cli.combine(CLEAN).combined)


MONTHS = pd.date_range("2021-10-01", periods=40, freq="MS")
TIMES = [
    *(
        DAYS.strftime(form)
        for form in ["%F", "%FT%T.%f", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%-m/%-d/%y %I:%M %p"]
    ),
    *(DAYS.strftime(form) for form in ["%d %b %Y", "%B %-d, %Y", "%a, %d %b %Y", "%d-%b-%y"]),
    *(MONTHS.strftime(form) for form in ["%Y-%m", "%b %Y", "%b-%y", "%Y %B", "%m/%Y", "%m.%Y", "%YM%m", "%d/%m/%Y"]),
    *(pd.period_range("2015Q3", periods=40, freq="Q").strftime(form) for form in ["%YQ%q", "Q%q %Y", "%Y-Q%q"]),
    pd.date_range("2020-10-05", periods=40, freq="7D").strftime("%G-W%V"),
    pd.date_range("2024-10-26 10:00", periods=40, freq="h", tz="Europe/Berlin").astype(str),
    [f"{2021 + month / 12:.4f}" for month in range(40)],
    [f"{step:,}" for step in range(980, 1020)],
    [str(step) for step in range(-20, 20)],
]


@pytest.mark.parametrize("times", TIMES, ids=lambda times: times[0])
def test_times_order_the_rows_and_are_written_back(cli, times):
    shuffled = FRAME.assign(time=times).sample(frac=1, random_state=1)
    output = cli.combine(shuffled, "--horizon", "1")
    assert list(read(cli.folder / "out.csv", dtype=str).time) == list(shuffled.time)
    assert list(output.combined) == list(cli.combine(CLEAN).combined[shuffled.index])


def test_ambiguity_is_an_error_that_names_the_option(cli):
    cli.write("t.csv", "date,y,a,b\n01/02/2024,1,1,3\n02/01/2024,3,1,3\n")
    assert "--dates day-first" in cli.error("combine", "t.csv")
    assert list(cli.combine("t.csv", "--dates", "month-first", "--rule", "mlpol").combined) == [2, 1]
    assert list(cli.combine("t.csv", "--dates", "day-first", "--rule", "mlpol").combined) == [3, 2]
    cli.write("t.csv", "date,y,a\n01/02/2024,1,1\n01/03/2024,3,1\n")
    assert "--dates" in cli.error("combine", "t.csv", "--state", "s")
    cli.write("t.csv", "time;y;a\n1;1,250;2,500\n")
    assert "--decimal" in cli.error("combine", "t.csv")
    assert [cli.combine("t.csv", "--decimal", mark).combined[0] for mark in ("comma", "point")] == [2.5, 2500]


def test_quoted_line_breaks_across_blocks(cli):
    frame = panels.wide(series=50, rounds=600)
    expected = cli.combine(frame)
    frame["series"] = frame.series + ' "north",\r\nwest'
    frame.loc[len(frame) - 2, "note"] = "x"
    assert list(cli.combine(frame).combined) == list(expected.combined)
    frame["b"] = frame.b.astype(str).mask(frame.index == 29_000, "1.2.3")
    assert 'row 29002, column "b"' in cli.error("combine", cli.write("t.csv", frame))


def test_seeded_numbers_are_read_and_written_exactly(cli):
    random = np.random.default_rng(0)
    values = random.normal(size=30_000) * 10.0 ** random.integers(-50, 50, 30_000)
    for options in [{}, {"sep": ";", "decimal": ","}]:
        assert list(
            cli.combine(pd.DataFrame({"y": 0, "a": values}).to_csv(index=False, **options), "--rule", "mean").combined
        ) == list(values)


def test_several_files_and_outcomes_apart(cli):
    frame = panels.wide(series=3)
    expected, keys = list(cli.combine(frame).combined), ["series", "time"]
    cli.write("y.csv", frame[[*keys, "y"]].rename(columns={"time": "Date", "y": "observation"})[::-1])
    for name in "abc":
        cli.write(f"{name}.csv", frame[[*keys, name]])
        cli.write(f"models/{name}.csv", frame[[*keys, name]].rename(columns={name: "forecast"}))
    assert list(cli.combine("a.csv", "b.csv", "c.csv", "--outcomes", "y.csv").combined) == expected
    assert list(cli.combine("models", "--value", "forecast", "--outcomes", "y.csv").combined) == expected
    assert '--value "forecast"' in cli.error("combine", "models", "--outcomes", "y.csv")
    assert list(cli.combine(frame[:50], cli.write("rest.csv", frame[50:].iloc[:, ::-1])).combined) == expected
    alone = list(cli.combine(frame, "--no-pool").combined)
    cli.write("bare.csv", frame.y.rename("x").to_csv())
    assert list(cli.combine(frame.drop(columns=["time", "y"]), "--outcomes", "bare.csv").combined) == alone


def test_ids_stay_text(cli):
    cli.write("f.csv", "series,time,a\n01,1,5\n")
    assert "no row matched" in cli.error("combine", "f.csv", "--outcomes", cli.write("y.csv", "series,time,y\n1,1,5\n"))
    cli.run("combine", cli.write("t.csv", "series,time,y,a\n06,1,5,5\n6,1,5,5\nNA,1,5,5\n"), "-o", "out.parquet")
    assert pq.read_table(cli.folder / "out.parquet").to_pydict() == {
        "series": ["06", "6", "NA"],
        "time": [1] * 3,
        "y": [5] * 3,
        "combined": [5] * 3,
    }


def test_long_tables_name_both_rows(cli):
    assert "row 2 and row 4" in cli.error(
        "combine", cli.write("t.csv", "time,model,value,y\n1,a,1,5\n1,b,1,5\n1,a,2,5\n")
    )
    assert "row 2 and row 3: the outcomes 5 and 6" in cli.error(
        "combine", cli.write("t.csv", "time,model,value,y\n1,a,1,5\n1,b,1,6\n")
    )


def test_parquet_keys_keep_their_types(cli):
    keys = {
        "series": pa.array([7, 7], pa.int16()),
        "ds": pa.array([1, 2], pa.timestamp("s", "Asia/Tokyo")).cast(pa.timestamp("ns", "Asia/Tokyo")),
    }
    pq.write_table(pa.table({**keys, "y": [1, 2], "a": pa.array([1.5, None], pa.float32())}), cli.folder / "t.parquet")
    cli.run("combine", "t.parquet", "-o", "out.parquet")
    assert pq.read_table(cli.folder / "out.parquet").equals(pa.table({**keys, "y": [1, 2], "combined": [1.5, None]}))


def hub(cli, published):
    """Two models over four weeks. `published` has the week, the week of publication and the value."""
    week = [f"{day:%F}" for day in pd.date_range("2024-01-06", periods=6, freq="7D")]
    for (model, value), at in [(pair, at) for pair in [("team-low", 10), ("team-high", 20)] for at in range(4)]:
        rows = "".join(f"{week[at]},flu,0,06,{week[at]},{kind},{value}\n" for kind in ["mean,NA", "pmf,large"])
        header = "reference_date,target,horizon,location,target_end_date,output_type,output_type_id,value\n"
        cli.write(f"hub/model-output/{model}/{week[at]}-{model}.csv", header + rows)
    rows = "".join(f"{week[at]},06,{week[as_of]},{value}\n" for at, as_of, value in published)
    cli.write("hub/target-data/time-series.csv", "target_end_date,location,as_of,observation\n" + rows)
    output = cli.combine("hub/model-output", "--rule", "leader")
    assert ",".join(output) + "\n" == header
    return list(output.value)


def test_a_hub_learns_only_from_what_was_published(cli):
    assert hub(cli, [(0, 0, 10)]) == [20, 10, 10, 10]
    assert hub(cli, [(0, 2, 10)]) == [20, 20, 10, 10]
    assert hub(cli, [(0, 1, 10), (0, 2, 20)]) == [20, 10, 10, 10]
    assert cli.json("combine", "hub", "--rule", "leader")["scores"]["combined"] == 0
    assert "\n2024-01-06,flu,0,06,2024-01-06,mean,NA,20.0\n" in (cli.folder / "out.csv").read_text()


def test_hostile_names_stay_text(cli):
    names = ["=1+1", "@x", "a\nb", "\x1b[31mred", "'=2", "-5"]
    frame = pd.DataFrame({"series": names, "time": 1, "y": -1.0, "+cmd": -2.0, "\x1b]0;x\x07": -2.0})
    frame.to_parquet(cli.folder / "t.parquet")
    assert (
        "\x1b"
        not in cli.run("combine", "t.parquet", "-o", "out.csv", "--keep", "--state", "s").stdout
        + cli.run("inspect", "s").stdout
    )
    written = read(cli.folder / "out.csv", dtype=str)
    assert list(written.series) == ["'" + name for name in names[:-1]] + ["-5"]
    assert list(written.iloc[0, 2:4].items()) == [("y", "-1.0"), ("'+cmd", "-2.0")]
    assert cli.json("combine", "out.csv", "-o", "back.parquet")["experts"] == list(frame)[3:]
    assert list(pd.read_parquet(cli.folder / "back.parquet").series) == names


def test_pipes(cli):
    piped = cli.run("combine", "-", "-o", "-", input=CLEAN)
    assert list(read(io.StringIO(piped.stdout)).combined) == list(cli.combine(CLEAN).combined)
    cli.run("combine", cli.write("big.csv", panels.wide(rounds=50_000)), "-o", "out.tsv.gz")
    assert len(read(cli.folder / "out.tsv.gz", sep="\t")) == 50_000
    with subprocess.Popen(
        [BINARY, "combine", "big.csv", "-o", "-"], cwd=cli.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def sparse_workbook(buffer):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save(buffer)


PAST_A_LIMIT = {
    "columns": lambda: "y" + ",a" * 300_000 + "\n",
    "1 MB": lambda: "y,a\n1," + "9" * 2_000_000 + "x\n",
    "unpacks": lambda: gzip.compress(b"y,a\n") + gzip.compress(b"1,2\n" * 1_000_000) * 1000,
    "200 times": lambda: as_bytes(sparse_workbook),
    "all gaps": lambda: "time,model,value,y\n" + "".join(f"{row},m{row},1,1\n" for row in range(30_000)),
    "ridge": lambda: "y," + ",".join(f"e{i}" for i in range(1001)) + "\n" + "1," * 1001 + "1\n",
}


@pytest.mark.parametrize("words", PAST_A_LIMIT)
def test_limits_hold_under_a_memory_cap(cli, words):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    assert words in cli.error(
        "combine", cli.write("t", PAST_A_LIMIT[words]()), "--rule", "ridge", "--threads", 2, preexec_fn=cap
    )


@pytest.mark.parametrize("name", ["gzip", "Parquet", "Excel"])
def test_a_truncated_file_is_an_error(cli, name):
    assert "error: t: " in cli.error("combine", cli.write("t", VARIANTS[name][:-40]))


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "pandas_range_index",
        "pandas_twice",
        "pandas_tz_index",
        "r_twice",
        "r_write_csv",
        "r_write_csv2",
        "r_write_table",
    ],
)
def test_samples_from_r_and_pandas(cli, name):
    path = SHARED / "layouts" / f"{name}.csv"
    assert 'row 3, column "b"' in cli.error("combine", path)
    summary = cli.json("combine", path, "--ignore", "b")
    assert (len(summary["experts"]), summary["rows"], summary["scores"]["combined"]) == (1, 3, 0.25)


@needs_shared
def test_long_and_pivoted_samples(cli):
    long, pivot = (cli.combine(SHARED / "layouts" / name) for name in ["long.csv", "pandas_pivot_multiheader.csv"])
    pd.testing.assert_frame_equal(long, pivot)
    pd.testing.assert_frame_equal(long, cli.combine("time,y,a,b\n1,11,10,12\n2,12,11,\n3,,12,15\n"))
