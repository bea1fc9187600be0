"""Time `inspect` on records with ever new keys, and a terminal table of many groups.

Each is set beside a command that reads the same file. The times are those of the processor.

    python benchmarks/many_columns_and_groups.py --rows 20000
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TEXT = "The ferry stopped running in March, so the island school closed on Fridays."
COMMANDS = [
    "count keys.jsonl",
    "inspect keys.jsonl",
    "count groups.csv --by speaker -f csv",
    "count groups.csv --by speaker",
]


def write_corpora(folder: Path, rows: int) -> None:
    """Write a file in which each record has a new key, and one in which each row is a group."""
    records = (json.dumps({"text": TEXT, f"key{row}": row}) + "\n" for row in range(rows))
    (folder / "keys.jsonl").write_text("".join(records), "utf-8")
    lines = (f'Member {row},"{TEXT}"\n' for row in range(rows))
    (folder / "groups.csv").write_text("speaker,text\n" + "".join(lines), "utf-8")


def processor_seconds(command: str, folder: Path) -> float:
    """Return the processor time of one whole run of a command."""
    before = os.times()
    arguments = [sys.executable, "-m", "llmplan", *command.split()]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system


def main() -> None:
    """Print the time of each command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        write_corpora(Path(name), rows)
        for command in COMMANDS:
            print(f"{processor_seconds(command, Path(name)):6.1f} s  llmplan {command}")


if __name__ == "__main__":
    main()
