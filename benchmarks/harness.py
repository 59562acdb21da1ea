"""What every benchmark shares: the data folder, timing, and a row with a ratio."""

import gc
import os
import subprocess
import sys
import time
from pathlib import Path

TAGWRIGHT = [sys.executable, "-m", "tagwright"]
# A child's peak counts its parent's memory at the fork, so a small process starts each command.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def data_folder():
    if not os.environ.get("TAGWRIGHT_DATA"):
        sys.exit("Set TAGWRIGHT_DATA to the folder of public corpora: see docs/performance.md.")
    return Path(os.environ["TAGWRIGHT_DATA"])


def seconds(job, repeats=5):
    """The shortest of several runs, which is the one least disturbed by other work."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        del result
    return min(times)


def process_seconds(command, repeats=5):
    """The same for a whole process, start-up included."""
    arguments = [str(part) for part in command]
    return seconds(lambda: subprocess.run(arguments, check=True, capture_output=True), repeats)


def measured(command, **options):
    """The seconds that a command takes, start-up included, and its peak memory in MB."""
    start = time.perf_counter()
    finished = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, text=True, **options
    )
    if finished.returncode:
        sys.exit(finished.stderr)
    return time.perf_counter() - start, int(finished.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


def heading(title):
    print(f"\n## {title}\n\n| Job | tagwright | Peer | Peer's time | Speed-up | Goal |")
    print("| --- | ---: | --- | ---: | ---: | ---: |")


def row(job, ours, peer, theirs, goal=None):
    """`goal` is the least speed-up wanted; 0.5 means at most twice the peer's time."""
    wanted = "" if goal is None else f"{goal:g}x"
    print(f"| {job} | {ours:.3g} s | {peer} | {theirs:.3g} s | {theirs / ours:.3g}x | {wanted} |", flush=True)
