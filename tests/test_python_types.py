"""The signatures and the declared fields are those of the command, and a type checker can use them."""

import functools
import inspect
import re
import subprocess
import sys
import typing

import hedgerow as hr
import panels
import pytest
from conftest import ROOT

KEYWORDS = {job: set(names) - {"json", "list"} for job, names in hr._native.keywords().items()}


def keywords(function):
    return {name.rstrip("_") for name in inspect.signature(function).parameters}


@pytest.mark.parametrize("job", sorted(KEYWORDS))
def test_a_signature_has_the_commands_options(job):
    data = {"table", "losses", "game", "stream", "actions", *["certificate"] * (job == "verify")}
    assert keywords(getattr(hr, job)) - data == KEYWORDS[job]


def test_arrays_and_spark_take_every_option_that_shapes_learning():
    for function in (hr.combine_arrays, hr.spark.combine):
        assert KEYWORDS["Combiner"] <= keywords(function)
        assert keywords(function) - KEYWORDS["combine"] <= {"forecasts", "copy", "frame", "buckets"}


def test_every_parameter_has_a_type_and_a_doc():
    functions = [own for own in map(vars(hr).get, hr.__all__) if inspect.isfunction(own)]
    functions += [hr.spark.combine, hr.Combined.predict, hr.Combined.score_table, hr.CombinedArrays.predict]
    for function in [*functions, hr.Combiner, hr.Hedge, hr.Bandit, hr.Loss, hr.Rule]:
        names = set(inspect.signature(function).parameters) - {"self"}
        heads = re.findall(r"^    (\w+(?:,\s+\w+)*):", inspect.getdoc(function).split("Args:")[1], re.MULTILINE)
        assert set(re.findall(r"\w+", " ".join(heads))) - {"ValueError"} == names, function
        assert inspect.isclass(function) or names <= set(function.__annotations__)


def conforms(value, hint):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return value in arguments
    if origin in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return isinstance(value, origin) and all(conforms(item, arguments[-1]) for item in items)
    if arguments and type(None) in arguments:
        return value is None or conforms(value, arguments[0])
    return hint is typing.Any or isinstance(value, origin or hint)


def test_results_declare_their_fields_and_no_others(tmp_path):
    state, frame, proof = tmp_path / "s", panels.windows(series=3), tmp_path / "proof"
    wild = panels.wide(rounds=60).assign(a=lambda frame: frame.a.mask(frame.index == 40, 1e9))
    both = frame.assign(
        **{f"{name}-{end}-80": frame[name] + by for name in "ab" for end, by in [("lo", -2), ("hi", 2)]}
    )
    hr.Bandit(2).save(tmp_path / "bandit")
    gone = panels.wide(series=2, rounds=200).query("series == series.max() or time < 20")
    results = [
        hr.combine(wild, oracle="linear", switches=1, baseline="c"),
        hr.combine(both, experts=["a", "b"]),
        hr.combine(gone[gone.time < 150].assign(y=gone.y.where(gone.time < 149)), level=80, state=state),
        hr.combine(gone[gone.time >= 149], state=state),
        hr.inspect(state),
        hr.retire(state, all_quiet=True),
        hr.hedge({"a": [0.0, 1.0], "b": [1.0, 0.5]}, sample=True, state=tmp_path / "hedge"),
        hr.inspect(tmp_path / "hedge"),
        hr.undo(tmp_path / "hedge"),
        hr.inspect(tmp_path / "bandit"),
        hr.solve([[1, 0], [0, 1]], method="hedge"),
        hr.dimension("intervals:5", certificate=proof),
        hr.verify("intervals:5", proof),
        hr.learn("thresholds:7", [(3, 0)], trace=True),
        hr.simulate(trace=True, rounds=3),
        hr.simulate("erm", "stochastic", class_="thresholds:7", noise=0.1),
        hr.combine(panels.wide(rounds=20), rule="hedge"),
        hr.rank({"agent": ["a", "b"], "sums": [1, 0], "words": [0, 1], "maps": [2, 1]}),
    ]
    seen = set()

    def visit(own):
        lazy = inspect.getmembers(type(own), lambda member: isinstance(member, functools.cached_property))
        hints = {name: member.func.__annotations__["return"] for name, member in lazy} | typing.get_type_hints(
            type(own)
        )
        for key in own.summary if isinstance(own, hr.Result) else own:
            name = key if key != "class" else "class_"
            value = getattr(own, name)
            assert name in hints and conforms(value, hints[name]), (type(own), name, value)
            seen.update((kind, name) for kind in type(own).__mro__)
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, hr.Fields) and type(item) is not hr.Fields:
                    visit(item)

    for result in results:
        visit(result)
    kinds = {own for own in [*vars(hr).values(), *vars(hr.fields).values()] if inspect.isclass(own)}
    kinds = {own for own in kinds if issubclass(own, hr.fields.HasFields | hr.fields.ScorecardFields)}
    declared = {(kind, name) for kind in kinds for name in inspect.get_annotations(kind)}
    assert declared - seen == {(hr.Learned, "predictions")}
    assert results[1].state is None and results[1].baselines == [] and "verdict" in dir(results[0])
    with pytest.raises(AttributeError, match="no field 'wrod'"):
        _ = results[0].verdict.wrod


MISTAKES = """
import hedgerow as hr
hr.combine("t.csv", horizons=2)  # wrong
hr.combine("t.csv", pool="no")  # wrong
hr.combine("t.csv").verdikt  # wrong
hr.combine("t.csv").verdict.wrod  # wrong
hr.combine("t.csv").predict("f.csv").frames  # wrong
hr.combine_arrays([[1.0]], [1.0]).scores.means  # wrong
hr.Combiner(rules="mlpol")  # wrong
hr.solve([[1]]).row_strategies  # wrong
hr.dimension("intervals:3").littlestone.low  # wrong
hr.simulate(round=3)  # wrong
word: str = hr.combine("t.csv", by=["a", "b"], level=[80, 95], prior={"a": 2}).verdict.word
"""


def test_strict_mypy_passes_the_manual_and_finds_misspellings(tmp_path):
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
        (tmp_path / f"{page.stem}_page.py").write_text("".join(blocks))
    (tmp_path / "mistakes.py").write_text(MISTAKES)
    command = [sys.executable, "-m", "mypy", "--strict", *map(str, tmp_path.glob("*.py"))]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    wrong = {("mistakes.py", str(at)) for at, line in enumerate(MISTAKES.split("\n"), 1) if line.endswith("# wrong")}
    assert set(re.findall(r"([\w.]+):(\d+): error", printed)) == wrong, printed
    assert (tmp_path / "python_page.py").stat().st_size > 1000


def test_the_stub_matches_the_compiled_module(tmp_path):
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "hedgerow._native"], cwd=tmp_path, check=True)
