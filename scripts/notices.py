"""Prints THIRD-PARTY-NOTICES.md: the licences of what is built into the command and the Python package."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LICENCE_FILE = re.compile(r"(LICEN[CS]E|COPYING|COPYRIGHT|NOTICE|UNLICENSE)", re.IGNORECASE)
COPYRIGHT = re.compile(r"^[ *]*(Copyright (?:\(c\)|©|\d|[A-Z]).*)$", re.MULTILINE)


def shipped(metadata: Any) -> list[Any]:
    """The crates whose code ends up in a binary, on any platform. Macros and build tools do not."""
    packages = {own["id"]: own for own in metadata["packages"]}
    needs = {own["id"]: own["deps"] for own in metadata["resolve"]["nodes"]}
    found, waiting = set(), list(metadata["workspace_members"])
    while waiting:
        name = waiting.pop()
        if name not in found and all("proc-macro" not in own["kind"] for own in packages[name]["targets"]):
            found.add(name)
            waiting += (own["pkg"] for own in needs[name] if any(use["kind"] is None for use in own["dep_kinds"]))
    return [packages[name] for name in found if packages[name]["source"]]


def texts(package: Any) -> Iterator[str]:
    """Its licence files, and those of any C library inside it. Where MIT is one of a choice, that is taken."""
    root, licence = Path(package["manifest_path"]).parent, package["license"]
    files = sorted(own for own in root.iterdir() if own.is_file() and LICENCE_FILE.match(own.name))
    mit = [own for own in files if "MIT" in own.name.upper()] if "AND" not in licence else []
    inner = sorted(own for own in root.glob("*/**/LICENSE") if package["links"])
    yield from (own.read_text() for own in [*(mit or files), *inner])
    if not files:
        yield f"Its package has no licence file, and declares: {licence}"


def plotly_banner(metadata: Any) -> str:
    manifest = next(own["manifest_path"] for own in metadata["packages"] if own["name"] == "plotly")
    return (Path(manifest).parent / "resource" / "plotly.min.js").read_text().partition("*/")[0].removeprefix("/**")


def main() -> None:
    metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--format-version=1", "--locked"]))
    holders: dict[str, set[str]] = defaultdict(set)
    bodies: dict[str, str] = {}
    for package in sorted(shipped(metadata), key=lambda own: (own["name"], own["version"])):
        for text in texts(package):
            # Most licences differ only in their holders and their layout.
            body = COPYRIGHT.sub("", text).strip()
            key = " ".join(re.findall(r"\w+", re.sub(r"(?i)^(the )?MIT License( \(MIT\))?", "", body).lower()))
            bodies.setdefault(key, re.sub(r"\n\s*\n", "\n\n", body))
            holders[key].add(": ".join([package["name"], *map(str.strip, COPYRIGHT.findall(text))]))
    print("# Third-party notices\n\nThe command and the Python package contain the works below.")
    print("`scripts/notices.py` writes this file.\n\n## plotly.js\n")
    print("Reports embed it, with its own notices. The MIT licence stands below.")
    print(f"\n```text\n{plotly_banner(metadata).strip()}\n```\n\n## Crates")
    for key, body in bodies.items():
        print("", *(f"- {holder}" for holder in sorted(holders[key])), f"\n```text\n{body}\n```", sep="\n")


if __name__ == "__main__":
    main()
