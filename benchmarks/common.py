"""What the benchmarks share: where things are, timing, and tables."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Timing = tuple[float, float, *tuple[object, ...]]

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"
BINARY = ROOT / "target" / "release" / "hedgerow"
SCRATCH = ROOT / "target" / "benchmarks"
SCRATCH.mkdir(parents=True, exist_ok=True)


def command(*arguments: object) -> Any:
    """The JSON that hedgerow prints; stopping at a time limit counts as an answer."""
    done = subprocess.run([str(BINARY), *map(str, arguments), "--json"], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def run(*arguments: object) -> None:
    subprocess.run([str(BINARY), *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def peak_megabytes(*arguments: object) -> float:
    """Measured from a small process, since a child inherits its parent's peak."""
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL);"
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", script, str(BINARY), *map(str, arguments)])) / 1e3


def best_time(work: Callable[[], object], budget: float = 1.5, least: int = 3) -> float:
    """The shortest of the runs that fit in `budget` seconds."""
    times: list[float] = []
    while len(times) < least or sum(times) < budget and len(times) < 1000:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def median_draw(measure: Callable[[np.random.Generator], Timing], draws: int = 5) -> Timing:
    """Of some seeded draws, the one with the median speed. Each begins with our time and the peer's."""
    timings = [measure(np.random.default_rng(seed)) for seed in range(draws)]
    return sorted(timings, key=lambda own: own[1] / own[0])[draws // 2]


def seconds(time: float) -> str:
    unit, size = next(
        pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)] if time >= pair[1] or pair[0] == "ns"
    )
    return f"{float(f'{time / size:.3g}'):g} {unit}"


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def versus(case: str, ours: float, peer: float, *more: object) -> None:
    row(case, seconds(ours), seconds(peer), f"{peer / ours:.3g}×", *more)
