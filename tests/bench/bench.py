"""Runs each program natively, under the shim and under its peers, for several rounds, and prints the median ratios to native."""
import os
import subprocess
import sys
import tempfile
import time
from glob import glob
from statistics import geometric_mean, median

from hooks import hooks
from measure import ALLOCDIFF, SOURCES, WORKLOADS, Cost, Process, finish, measure, measure_in_turns, shim, target
from projects import project
from suites import suites

ROUNDS = int(os.environ.get("ROUNDS", "15"))
SLOW_ROUNDS = {"heaptrack": 3, "DHAT": 1}
TURN_SECONDS = 0.04
# Slower tools get longer turns, so that all of them end at about the same time.
LONGER_TURNS = {"waste": 2, "heaptrack": 6, "DHAT": 60}
CHURN = str(WORKLOADS / "churn")
PYTHON = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0"}
JOBS = {
    "bare loop": [CHURN, "8000000", "1", "0"],
    "bare loop x2": [CHURN, "8000000", "2", "0"],
    "deep churn": [CHURN, "1000000", "1", "16"],
    "deep churn x2": [CHURN, "1000000", "2", "16"],
    "lua": ["lua5.4", str(SOURCES / "trees.lua"), "15"],
    "jq": ["jq", "-f", str(SOURCES / "query.jq"), "data.json"],
    "sqlite": ["sqlite3", ":memory:", f".read '{SOURCES / 'insert.sql'}'"],
    "python": ["/usr/bin/python3", str(SOURCES / "objects.py")],
    "cmake": ["cmake", "-P", str(SOURCES / "lists.cmake")],
    "10M live": [str(WORKLOADS / "live"), "10000000", "256"],
}


def process(job: str, tool: str) -> Process:
    peers = {
        "heaptrack": ["prlimit", "--as=4000000000", "heaptrack", "-o", "heaptrack"],
        "DHAT": ["valgrind", "--tool=dhat", "--dhat-out-file=dhat"],
    }
    modes = {"counting": "0", "stacks": "1", "live": "live", "waste": "waste"}
    variables = shim(f"{tool}.dump", modes[tool]) if tool in modes else {"LD_PRELOAD": "libmemusage.so"} if tool == "memusage" else {}
    return Process([*peers.get(tool, []), *JOBS[job]], PYTHON | variables, tool, TURN_SECONDS * LONGER_TURNS.get(tool, 1))


def table(jobs: list[str], tools: list[str], rounds: int = ROUNDS) -> dict[tuple[str, str], Cost]:
    """Ratios of time and memory to the native run of the same round."""
    print(f"\n{'time / memory':14}{'native':>17}" + "".join(f"{tool:>15}" for tool in tools))
    ratios: dict[tuple[str, str], Cost] = {}
    for job in jobs:
        natives: list[Cost] = []
        costs: dict[str, list[Cost]] = {tool: [] for tool in tools}
        for number in range(rounds):
            due = [tool for tool in tools if number < SLOW_ROUNDS.get(tool, rounds)]
            native, *others = measure_in_turns([process(job, tool) for tool in ("native", *due)])
            natives.append(native)
            for tool, cost in zip(due, others):
                costs[tool].append(cost)
        line = f"{job:14}{median(n.seconds for n in natives):7.2f} s {median(n.megabytes for n in natives):4.0f} MB"
        for tool in tools:
            pairs = list(zip(costs[tool], natives))
            ratio = Cost(median(c.seconds / n.seconds for c, n in pairs), median(c.megabytes / n.megabytes for c, n in pairs))
            ratios[job, tool] = ratio
            line += f"{f'{ratio.seconds:.2f} / {ratio.megabytes:.2f}':>15}"
        print(line, flush=True)
    return ratios


def counting() -> None:
    loops, programs = ["bare loop", "bare loop x2"], ["lua", "jq", "sqlite", "python"]
    ratios = table(loops + programs, ["counting", "memusage"])
    for job in loops + programs:
        target(f"counting, {job}", ratios[job, "counting"].seconds, *((1.35, 1.15) if job in loops else (1.15, 1.03)))


def stacks() -> None:
    jobs = ["deep churn", "deep churn x2", "lua", "sqlite", "python"]
    ratios = table([*jobs, "jq", "cmake"], ["stacks", "live", "waste", "heaptrack", "DHAT"], min(ROUNDS, 7))

    def share(job: str, tool: str) -> float:
        # Noise can make a small cost look like none, which a geometric mean must not reward.
        return max(ratios[job, tool].seconds - 1, 0.02) / (ratios[job, "heaptrack"].seconds - 1)

    target("time added by stacks, over heaptrack's", geometric_mean(share(job, "stacks") for job in jobs), 0.1, 0.05)
    for job in "sqlite", "lua", "python":
        target(f"time added by live stacks, over heaptrack's, {job}", share(job, "live"), 1 / 6, 1 / 8)
        target(f"percent more memory, live stacks, {job}", 100 * (ratios[job, "live"].megabytes - 1), 30, 25)
    for job in "sqlite", "lua", "python", "cmake":
        cost = ratios[job, "waste"]
        target(f"waste, {job}", cost.seconds, 3.5, 3)
        target(f"time of waste, over heaptrack's, {job}", cost.seconds / ratios[job, "heaptrack"].seconds, 1)
        target(f"time of waste, over DHAT's, {job}", cost.seconds / ratios[job, "DHAT"].seconds, 1 / 20)
        target(f"memory of waste, over that of live stacks, {job}", cost.megabytes / ratios[job, "live"].megabytes, 2)


def memory() -> None:
    ratios = table(["10M live"], ["counting", "stacks", "live", "memusage"], min(ROUNDS, 3))
    for tool in "counting", "stacks":
        target(f"percent more memory, {tool}", 100 * (ratios["10M live", tool].megabytes - 1), 15, 7)


def windows() -> None:
    print()
    pairs = 5000000
    costs = [measure([str(WORKLOADS / "windows"), "pairs", str(pairs)], shim()).seconds for _ in range(5)]
    target("ns for a begin/end pair", median(costs) / pairs * 1e9, 150, 70)


def startup() -> None:
    def spawn(variables: dict[str, str]) -> float:
        start = time.perf_counter()
        os.waitpid(os.posix_spawn("/bin/true", ["true"], variables), 0)
        return time.perf_counter() - start

    print()
    target("ms added to a process", 1000 * median(spawn(shim()) - spawn({}) for _ in range(1000)), 1, 0.3)


def diff() -> None:
    print()
    for side in "base", "head":
        measure([ALLOCDIFF, "run", "--stacks", "--env", "PYTHONMALLOC", "-o", f"{side}.dump", "--", *JOBS["python"]], PYTHON)
        measure(["heaptrack", "-o", f"heaptrack-{side}", *JOBS["python"]], PYTHON)
    base, head = sorted(glob("heaptrack-*"))
    ours = [ALLOCDIFF, "--allow-same-build", "--advisory", "base.dump", "head.dump"]
    pairs = [(measure(ours, {}).seconds, measure(["heaptrack_print", head, "--diff", base], {}).seconds) for _ in range(5)]
    print(f"  diff of two python runs: {median(p[0] for p in pairs):.2f} s, heaptrack_print {median(p[1] for p in pairs):.2f} s")
    target("time of the diff, over heaptrack_print's", median(own / theirs for own, theirs in pairs), 0.5, 0.2)


def page() -> None:
    print()
    measure([str(WORKLOADS / "spread"), "windows", "50000"], shim(stacks="1"))
    cost = measure([ALLOCDIFF, "--allow-same-build", "--format", "html=page.html", "run.dump", "run.dump"], {})
    target("MB to write the page of a comparison of 50,000 windows", cost.megabytes, 300)
    measure([str(WORKLOADS / "spread"), "mixed", "100000"], shim(stacks="live"))
    measure([ALLOCDIFF, "show", "--format", "html=page.html", "run.dump"], {})
    steps = "open page.html\nprint document.querySelector('.box').offsetWidth && performance.now()\n" * 3
    opened = subprocess.run([sys.executable, SOURCES.parent / "fixtures/browser.py"], input=steps, text=True, capture_output=True, check=True)
    target("seconds to open a page of 5,000 windows and 100,000 stacks", median(map(float, opened.stdout.split())) / 1000, 2)


def main() -> None:
    parts = {part.__name__: part for part in (counting, stacks, memory, windows, startup, diff, page, hooks, suites, project)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with open("data.json", "wb") as data:
            subprocess.run([sys.executable, SOURCES / "gen_json.py"], stdout=data, check=True)
        for name in sys.argv[1:] or parts:
            parts[name]()
    finish()


main()
