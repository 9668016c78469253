"""Records and compares each kind of large job at a size and at ten times it."""
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import changes
from hooks import record_functions
from measure import ALLOCDIFF, MOST_GROWTH, SHIM, WORKLOADS, Cost, finish, measure, report_growth, shim, target
from suites import suites_growth

CAP = ["prlimit", "--as=1000000000", "timeout", "60"]


def spread(kind: str, stacks: str) -> Callable[[int], Cost]:
    return lambda size: measure([str(WORKLOADS / "spread"), kind, str(size)], shim(stacks=stacks))


def shards(size: int) -> Cost:
    one = f"LD_PRELOAD='{SHIM}' COUNTALLOC_OUT=run.dump/ '{WORKLOADS}/spread' windows 10"
    return measure(["sh", "-c", f"for i in $(seq {size}); do {one}; done"], {})


def clear() -> None:
    shutil.rmtree("run.dump", ignore_errors=True)
    Path("run.dump").unlink(missing_ok=True)


def least(action: Callable[[], Cost], runs: int = 3) -> Cost:
    return min((action() for _ in range(runs)), key=lambda cost: cost.seconds)


def record_and_compare(record: Callable[[int], Cost], size: int) -> tuple[Cost, Cost]:
    recording = least(lambda: clear() or record(size))
    return recording, least(lambda: measure([*CAP, ALLOCDIFF, "--allow-same-build", "run.dump", "run.dump"], {}))


def growth(name: str, record: Callable[[int], Cost], size: int) -> None:
    small, large = record_and_compare(record, size // 10), record_and_compare(record, size)
    for stage, before, after in zip(("record", "compare"), small, large):
        report_growth(f"{name}, {stage}", size, before, after)


def gate_growth(name: str, prepare: Callable[[int], changes.Action], size: int, most: float = MOST_GROWTH) -> None:
    report_growth(name, size, least(prepare(size // 10)), least(prepare(size), 2), most)


def hundred_megabytes(name: str, record: Callable[[int], Cost], guess: int) -> None:
    clear()
    record(guess)
    record(int(guess * 101e6 / os.path.getsize("run.dump")))
    cost = least(lambda: measure([*CAP, ALLOCDIFF, "show", "run.dump"], {}))
    print(f"show, {os.path.getsize('run.dump') / 1e6:.0f} MB of {name}")
    target(f"seconds to read {name}", cost.seconds, 6)
    target(f"MB to read {name}", cost.megabytes, 300)


def large_budget(size: int) -> None:
    clear()
    spread("windows", "0")(size)
    measure([ALLOCDIFF, "check", "--update", "budget.json", "run.dump"], {})
    budget = json.loads(Path("budget.json").read_text())
    for kind, old, new in ("plain names", "", ""), ("escaped names", "(", "\\("):
        renamed = {name.replace(old, new): limits for name, limits in budget["windows"].items()}
        Path("renamed.json").write_text(json.dumps({**budget, "windows": renamed}))
        cost = least(lambda: measure([*CAP, ALLOCDIFF, "check", "--strict", "renamed.json", "run.dump"], {}))
        target(f"seconds to check {size:,} {kind}", cost.seconds, 0.5)


def dumps() -> None:
    growth("windows", spread("windows", "1"), 100000)
    growth("stacks", spread("stacks", "1"), 1000000)
    growth("processes", spread("processes", "0"), 5000)
    growth("descendants", spread("descendants", "0"), 10000)
    growth("functions", record_functions, 50000)
    growth("threads", spread("threads", "1"), 1000)
    growth("shards", shards, 1000)
    suites_growth()
    large_budget(10000)
    hundred_megabytes("windows", spread("windows", "0"), 300000)
    hundred_megabytes("stacks", spread("stacks", "1"), 2000000)


def gates() -> None:
    gate_growth("moved tests", changes.moved_tests, 20000)
    gate_growth("distinct stacks", changes.distinct_stacks, 100000)
    # Nearly every access misses the cache, and so the program alone takes 14 times as long.
    gate_growth("lost blocks", changes.lost_blocks, 10000000, 20)
    gate_growth("causes in one file", partial(changes.causes, is_renamed=True), 5000)
    gate_growth("causes in a file each", partial(changes.causes, has_files=True), 5000)
    gate_growth("edited lines", changes.edited_lines, 10000)
    gate_growth("commits", changes.commits, 300)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for part in dumps, gates:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
finish()
