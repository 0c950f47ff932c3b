import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
BINARY = Path(os.environ.get("HEDGEROW_BINARY", ROOT / "target" / "release" / "hedgerow"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is not there")


def shared_rows(name):
    """The rows of a list of cases, or one row that will be skipped."""
    return pd.read_csv(SHARED / name).to_dict("records") if SHARED.is_dir() else [{}]


def read(path, **options):
    return pd.read_csv(path, float_precision="round_trip", **options)


class Command:
    """Runs hedgerow in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, *arguments, status=0, **options):
        command = [BINARY, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False, **options)
        assert done.returncode in (status if isinstance(status, tuple) else [status]), done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def error(self, *arguments, status=1, **options):
        message = self.run(*arguments, status=status, **options).stderr
        assert "a fault in hedgerow" not in message
        return message

    def combine(self, table, *arguments):
        """The output for a table, given as a path, as text or as a frame."""
        if not isinstance(table, Path) and (not isinstance(table, str) or "\n" in table or "\r" in table):
            table = self.write("table.csv", table)
        (self.folder / "out.csv").unlink(missing_ok=True)
        self.run("combine", table, *arguments, "-o", "out.csv")
        return read(self.folder / "out.csv")


@pytest.fixture
def cli(tmp_path):
    return Command(tmp_path)
