"""CPU time and peak memory of `levelcast rates` on made-up attempts, beside a bare DuckDB query."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# A player makes 40 attempts, three at a level, and wins 30% of them.
ATTEMPTS = """
    SELECT 'u' || hash(i // 40) % 100000000 AS player,
        (i // 40 * 7 % 480 + i % 40 // 3)::INT AS level,
        (hash(i) % 100 < 30)::INT AS won,
        TIMESTAMP '2025-01-01' + to_seconds(i // 40 * 9 + i % 40 * 200) AS time {more}
    FROM range({rows}) t(i) ORDER BY time"""
BARE = """
    WITH attempts AS (FROM '{path}'),
    firsts AS (SELECT player, level, min(time) AS first FROM attempts WHERE won = 1 GROUP BY ALL)
    SELECT level::VARCHAR, count(*), sum(won) FROM attempts LEFT JOIN firsts USING (player, level)
    WHERE first IS NULL OR time <= first GROUP BY level ORDER BY level"""
QUERY = """import duckdb, json, sys
duckdb.execute("SET enable_progress_bar = false")
print(json.dumps(duckdb.execute(sys.argv[1]).fetchall()))"""


def run(*command: str, folder: Path) -> tuple[list, float, float]:
    """Its JSON, CPU seconds and peak GB."""
    with (folder / "out").open("w") as out, (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=log)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit((folder / "log").read_text())
    result = json.loads((folder / "out").read_text())
    return result, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def rates(rows: int, folder: Path, *, ids: bool) -> None:
    print("| Format | Bare query, CPU s | `rates` | Ratio | Peak GB |\n" + "| --- " * 5 + "|")
    levelcast = str(Path(sys.executable).with_name("levelcast"))
    attempts = ATTEMPTS.format(rows=rows, more=", 'a' || i AS attempt" * ids)
    for path in ("attempts.csv", "attempts.parquet"):
        run(sys.executable, "-c", QUERY, f"COPY ({attempts}) TO '{path}'", folder=folder)
        expected, bare, _ = run(sys.executable, "-c", QUERY, BARE.format(path=path), folder=folder)
        found, seconds, peak = run(levelcast, "rates", path, "--json", folder=folder)
        if [[row["level"], row["attempts"], row["wins"]] for row in found] != expected:
            sys.exit("The two disagree.")
        print(f"| {path} | {bare:.1f} | {seconds:.1f} | {seconds / bare:.1f} | {peak:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--ids", action="store_true", help="give attempts ids, to be checked")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rates(options.rows, Path(scratch), ids=options.ids)


if __name__ == "__main__":
    main()
