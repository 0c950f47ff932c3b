"""Reports, in a real browser."""

import os
import shutil

import numpy as np
import pandas as pd
import panels
import pytest
from conftest import ROOT, read
from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright

HOSTILE = ["<img src=x onerror=alert(1)>", "<b>a</b>", "</script>", "$x$ &amp; %{y}"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def opened(cli, browser):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.dismiss()))
    page.on("request", lambda request: request.url.endswith("r.html") or trouble.append(request.url))

    def open_report(*arguments):
        cli.run(*arguments, "--report", "r.html")
        assert (cli.folder / "r.html").stat().st_size < 20_000_000
        page.goto((cli.folder / "r.html").as_uri())
        page.wait_for_selector("body[data-drawn]")
        plots = page.locator(".plot:visible").all()
        assert plots and all(plot.locator(".trace path").count() for plot in plots)
        return page

    yield open_report
    page.close()
    assert trouble == []


def test_every_job_draws(cli, opened):
    assert "best model so far" in opened("combine", ROOT / "examples" / "sea_temperature.csv").inner_text("h1")
    assert "Errors by horizon" in opened("combine", cli.write("t.csv", panels.windows())).inner_text("body")
    assert "80% interval" in opened("combine", cli.write("t.csv", panels.quantiles())).text_content(".legend")
    page = opened("combine", cli.write("t.csv", panels.classes()), "--class", "result", "--event", "match")
    assert "Calibration" in page.inner_text("body")
    opened("combine", cli.write("t.csv", "y,a\n,1\n"))
    opened("learn", "intervals:9", cli.write("s.csv", "point,label\n1,1\n2,0\n"))
    opened("simulate", "--adversary", "coins")


@pytest.mark.parametrize("job", ["combine", "hedge", "solve", "dimension"])
def test_names_stay_text(cli, opened, job):
    table = panels.wide(series=2, experts=HOSTILE).replace({"s0": HOSTILE[0], "s1": HOSTILE[2]})
    tables = {"combine": table, "hedge": table[HOSTILE], "solve": pd.DataFrame(np.eye(4), columns=HOSTILE)}
    tables["dimension"] = pd.DataFrame([[row >> bit & 1 for bit in range(4)] for row in range(16)], columns=HOSTILE)
    page = opened(job, cli.write("t.csv", tables[job]))
    drawn = " ".join(page.locator(".plot text").all_text_contents())
    assert all(name in drawn for name in HOSTILE) and page.locator("img").count() == 0
    if job in ("combine", "hedge"):
        weights = page.locator("h3:text-is('Weights') ~ .plot").first
        for trace, name in enumerate(weights.locator(".legendtext").all_text_contents()):
            weights.evaluate(f"plot => Plotly.Fx.hover(plot, [{{curveNumber: {trace}, pointNumber: 3}}])")
            weights.locator(".hoverlayer", has_text=name).wait_for(state="attached")
        assert sorted(weights.locator(".legendtext").all_text_contents()) == sorted(HOSTILE)


@pytest.mark.parametrize(
    "shape",
    [{"rounds": 1_000_000}, {"rounds": 400, "experts": [f"e{i}" for i in range(1000)]}, {"series": 10_000}],
    ids=["rows", "experts", "series"],
)
def test_large_inputs_give_small_pages_that_keep_their_spikes(cli, opened, shape):
    frame = panels.wide(**shape)
    frame.loc[len(frame) * 7 // 11, "y"] = 7e6
    frame.to_parquet(cli.folder / "t.parquet")
    page = opened("combine", "t.parquet")
    assert "7000000" in page.inner_text("body")
    if "series" not in shape:
        assert 7e6 in page.evaluate(DRAWN)[0]["outcome"]["y"]


# For each plot of the chosen series, its traces by name.
DRAWN = """[...document.querySelectorAll("#series .plot")].map((plot) => Object.fromEntries(
    (plot.data ?? []).toReversed().map(({ name, y, text, marker }) =>
        [name, { y, text: text?.map((own) => own?.split("<br>")[0] ?? null), size: marker.size }])))"""
# Chooses a series and zooms, by the page's own controls.
EXPLORE = """async ([name, zooms]) => {
    const pause = () => new Promise((done) => setTimeout(done, 100));
    while (!document.body.dataset.drawn) await pause();
    const search = Object.assign(document.querySelector("input"), { value: name });
    search.dispatchEvent(new Event("input"));
    document.querySelector("tbody button").click();
    while (document.getElementById("series").dataset.name !== name) await pause();
    const zoom = [...document.querySelectorAll("button")].find((own) => own.textContent === "Zoom in");
    for (; zooms; zooms--) await zoom.onclick();
    return [document.querySelector("#series [role=status]").textContent, DRAWN];
}""".replace("DRAWN", DRAWN)


def points(trace):
    return {label: value for label, value in zip(trace["text"], trace["y"], strict=True) if value is not None}


@pytest.fixture(params=["chromium", "firefox"])
def explore(request, cli):
    address = (cli.folder / "r.html").as_uri()
    if request.param == "chromium":
        page = request.getfixturevalue("browser").new_page()
        yield lambda *arguments: page.goto(address) and page.evaluate(EXPLORE, arguments)
        page.close()
        return
    path = shutil.which("firefox") or shutil.which("firefox-esr") or pytest.skip("firefox is not on the PATH")
    firefox = Marionette(
        bin=os.path.realpath(path), app="fxdesktop", headless=True, port=0, gecko_log=str(cli.folder / "firefox.log")
    )
    firefox.start_session()

    def run(*arguments):
        firefox.navigate(address)
        return firefox.execute_async_script(f"({EXPLORE})(arguments[0]).then(arguments[1])", [arguments], sandbox=None)

    yield run
    firefox.quit(in_app=False, clean=True)
    firefox.cleanup()


def test_what_is_drawn_is_what_was_written(cli, explore):
    frame = panels.wide(series=3, rounds=9000)
    output = cli.combine(frame, "--weights", "w.csv", "--report", "r.html", "--level", 80).join(
        read(cli.folder / "w.csv")[[*"abc", "offset"]]
    )
    written = output[output.series == "s1"].set_index(frame.time[:9000].astype(str))
    for zooms in (0, 2):
        remark, (forecasts, weights, offsets, _) = explore("s1", zooms)
        assert ("thinned" in remark) == (zooms == 0)
        traces = [(forecasts["outcome"], "y"), (forecasts["combined"], "combined"), (offsets["offset"], "offset")]
        for trace, column in traces + [(weights[name], name) for name in "abc"]:
            drawn = pd.Series(points(trace))
            assert np.allclose(drawn, written[column][drawn.index], rtol=0, atol=6e-5 if column in "abc" else 6e-3)
            assert list(drawn.index) == list(written.index[-len(drawn) :]) if zooms else len(drawn) <= 4000
        upper = np.array([value for value in forecasts["80% interval"]["y"] if value is not None])
        assert not zooms or upper.max() == pytest.approx(written["combined-hi-80"][-len(drawn) :].max(), abs=6e-3)


def test_a_drag_zooms_all_plots_and_the_keyboard_chooses(cli, opened):
    page = opened("combine", cli.write("t.csv", panels.wide(series=30, rounds=200)))
    page.focus("input")
    page.keyboard.type("S2")
    page.keyboard.press("Enter")
    page.wait_for_selector("#series[data-name=s2]")
    area = page.locator("#series .nsewdrag").first
    area.drag_to(area, source_position={"x": 100, "y": 100}, target_position={"x": 300, "y": 100}, force=True, steps=5)
    page.wait_for_function("() => document.querySelectorAll('#series .plot')[1].data[0].y.length < 70")
    page.click("th button:has-text('MAE')")
    errors = [float(row.split("\t")[3]) for row in page.locator("section tbody tr").all_inner_texts()]
    assert len(errors) == 10 and errors == sorted(errors)


def test_a_backtest_shows_its_windows_and_its_future(cli, opened):
    past = panels.windows(rounds=4)
    future = past[past.cutoff == 3].drop(columns=["y", "cutoff"]).assign(ds=lambda own: own.ds + 3)
    page = opened("combine", cli.write("t.csv", past), cli.write("f.csv", future), "-o", "out.csv")
    written = read(cli.folder / "out.csv").query(f"unique_id == '{page.get_attribute('#series', 'data-name')}'")
    drawn = page.evaluate(DRAWN)[0]
    for trace, rows in [("combined", written.y.notna()), ("future forecast", written.y.isna())]:
        assert list(filter(None, drawn[trace]["y"])) == pytest.approx(written.combined[rows].tolist(), abs=6e-4)
    page.select_option("select", "Horizon 2")
    assert list(points(page.evaluate(DRAWN)[0]["combined"])) == [f"{time}, horizon 2" for time in range(2, 6)]


def test_gaps_lone_points_and_times_are_drawn_as_they_are(cli, opened):
    times = pd.date_range("2024-03-01", periods=100, tz="Europe/Paris")
    frame = panels.wide(rounds=100).assign(time=times, y=lambda own: own.y.round() + 52_000).drop(range(70, 80))
    frame.loc[[10, 12], "y"] = np.nan
    frame.to_parquet(cli.folder / "t.parquet")
    page = opened("combine", "t.parquet")
    outcome = page.evaluate(DRAWN)[0]["outcome"]
    assert points(outcome) == {row.time.isoformat(): row.y for row in frame.dropna().itertuples()}
    assert [at for at, value in enumerate(outcome["y"]) if value is None] == [10, 12, 70, 91]
    assert [at for at, size in enumerate(outcome["size"]) if size] == [11]
    plot = page.locator("#series .plot").first
    plot.evaluate("plot => Plotly.Fx.hover(plot, [{curveNumber: 1, pointNumber: 0}])")
    plot.locator(".hoverlayer", has_text=f"outcome: {frame.y[0]:,.0f}").wait_for(state="attached")

    spelled = times.strftime("%d/%m/%Y")
    page = opened("combine", cli.write("t.csv", panels.wide(rounds=100).assign(time=spelled)))
    assert set(page.locator("#series .xtick").all_text_contents()) <= set(spelled)


def test_a_daily_report_has_the_recent_past_and_todays_weights(cli, opened):
    frame = panels.wide(rounds=31)
    cli.combine(frame[:30], "--state", "s")
    page = opened("combine", cli.write("t.csv", frame[30:].assign(y=np.nan)), "--state", "s")
    drawn = page.evaluate(DRAWN)[0]
    assert list(points(drawn["outcome"]).values()) == list(frame.y[:30]) and len(points(drawn["future forecast"])) == 1
    assert "The weights for 31" in page.inner_text("body")


def test_the_newly_trusted_expert_is_named_among_long_names(cli, opened):
    names = [f"{'gradient_boosting_' * 4}{at:02}{'_tuned' * 6}" for at in range(20)]
    frame = panels.wide(rounds=300, experts=names)
    frame.loc[280:, names[:-1]] += 200
    frame.loc[280:, names[-1]] = frame.y + np.resize([1, -1], 300)
    page = opened("combine", cli.write("t.csv", frame), "--rule", "fixed-share", "--weights", "w.csv")
    assert read(cli.folder / "w.csv")[names].iloc[-1].idxmax() == names[-1]
    legend = page.locator("#series .plot").nth(1).locator(".legendtext").all_text_contents()
    assert len(set(legend)) == 8 and "19_tuned" in legend[0] and max(map(len, legend)) < 45


def test_warnings_and_verdicts_stand_at_the_top_without_folders(cli, opened):
    table = cli.folder / cli.write("private/t.csv", panels.wide(series=2).assign(price=5.5, none=np.nan))
    arguments = ["combine", table, "--baseline", "a", "--experts", "b,c,price,none"]
    page, done = opened(*arguments), cli.run(*arguments)
    top = page.locator("h1, .finding").all_inner_texts()
    assert top[:3] == done.stdout.split("\n\n")[1].splitlines()[:3] and len(top) > 2
    assert page.locator(".warning").count() == done.stderr.count("warning:") == 2
    assert "private" not in page.inner_text("body")


def test_a_page_holds_2500_series_or_says_what_it_left_out(cli, opened):
    panels.wide(series=2500, rounds=200, experts="abcdefghij").to_parquet(cli.folder / "t.parquet")
    assert "of 2,500" in opened("combine", "t.parquet").inner_text("span[role=status]")
    assert "holds 12 of 2,500" in opened("combine", "t.parquet", "--report-series", "s7,s10*0").inner_text("body")
    assert "--report-series" in cli.error("combine", "t.parquet", "--report", "r.html", "--report-series", "x")
    panels.wide(series=21_000, rounds=2).to_parquet(cli.folder / "t.parquet")
    assert "holds 20,000 of 21,000" in opened("combine", "t.parquet").inner_text("body")


def test_a_phone_in_dark_mode(cli, opened):
    page = opened("combine", cli.write("t.csv", panels.windows()))
    page.set_viewport_size({"width": 380, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.reload()
    page.wait_for_selector("body[data-drawn]")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.locator("#series .plot").first.evaluate("plot => plot.data[1].line.color") == "#e6e9ed"
