"""The manual's commands and examples run, and print what it shows."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, tmp_path):
    """`console` and `python` blocks run in order, in one folder. `sh` blocks set things up, and are not run."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {**os.environ, "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    text, script = page.read_text(), ""
    for kind, block in re.findall(r"^```(console|python)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        script += block * (kind == "python")
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block * (kind == "console"), re.MULTILINE):
            command = command.replace("cargo run --release --quiet --", "hedgerow")
            printed = subprocess.check_output(
                ["bash", "-eo", "pipefail", "-c", command], cwd=tmp_path, env=environment, text=True
            )
            assert all(part.strip() in printed for part in shown.split("…")), f"{command}\n{printed}"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize(
    "command", ["combine", "hedge", "solve", "rank", "dimension", "verify", "learn", "simulate", "inspect"]
)
def test_help_has_examples_and_completions_know_the_command(cli, command):
    assert f"Examples:\n  hedgerow {command} " in cli.run(command, "--help").stdout
    assert command in cli.run("completions", "bash").stdout


@pytest.mark.parametrize("library", ["statsforecast", "sktime"])
def test_an_example_goes_from_a_backtest_to_intervals(library):
    forecasts = runpy.run_path(ROOT / "examples" / f"with_{library}.py")["forecasts"]
    assert forecasts.filter(like="combined").notna().all().all()
    assert (forecasts["combined-lo-95"] < forecasts.combined).all() and (
        forecasts.combined < forecasts["combined-hi-80"]
    ).all()
