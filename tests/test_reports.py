"""Reports, in a real browser."""

import shutil

import numpy as np
import pandas as pd
import panels
import pytest
from conftest import ROOT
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
        assert (cli.folder / "r.html").stat().st_size < 10_000_000
        page.goto((cli.folder / "r.html").as_uri())
        page.wait_for_selector("body[data-drawn]")
        plots = page.locator(".plot").all()
        assert plots and all(plot.locator(".trace path").count() for plot in plots)
        return page

    yield open_report
    page.close()
    assert trouble == []


def test_every_job_draws(cli, opened):
    assert "Combining helped" in opened("combine", ROOT / "examples" / "sea_temperature.csv").inner_text("h1")
    assert "Errors by horizon" in opened("combine", cli.write("t.csv", panels.windows())).inner_text("body")
    assert (
        "80% interval"
        in opened("combine", cli.write("t.csv", panels.quantiles())).locator(".legend").first.text_content()
    )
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
        weights = page.locator("h3:text-is('Weights') + .plot").first
        weights.hover(force=True)
        weights.locator(".hoverlayer text").first.wait_for(state="attached")
        assert all(name in weights.locator(".hoverlayer").text_content() for name in HOSTILE)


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
    assert "series" in shape or 7e6 in page.locator(".plot").first.evaluate("plot => plot.data[0].y")
