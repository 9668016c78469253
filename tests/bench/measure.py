"""Running a command and reporting against targets, for the three measuring scripts."""
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
SOURCES = Path(__file__).resolve().parent.parent / "workloads"
WORKLOADS = BUILD / "tests/workloads"
SHIM = str(BUILD / "libcountalloc.so")
ALLOCDIFF = str(BUILD / "allocdiff")

misses: list[str] = []


@dataclass
class Cost:
    seconds: float
    megabytes: float  # the peak resident size of the largest process


def measure(command: list[str], variables: dict[str, str], statuses: tuple[int, ...] = (0,)) -> Cost:
    """Runs under GNU time: a child of this script would start with the script's own resident size."""
    timed = ["/usr/bin/time", "-f", "%M", "-o", "peak", "env", *(f"{k}={v}" for k, v in variables.items()), *command]
    start = time.perf_counter()
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - start
    if done.returncode not in statuses:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}: {done.stderr.decode(errors='replace')[-500:]}")
    return Cost(seconds, int(Path("peak").read_text().split()[-1]) / 1000)


def shim(dump: str = "run.dump", stacks: str = "0") -> dict[str, str]:
    Path(dump).unlink(missing_ok=True)
    return {"LD_PRELOAD": SHIM, "COUNTALLOC_OUT": dump, "COUNTALLOC_STACKS": stacks}


def target(what: str, value: float, most: float, aim: float | None = None) -> None:
    verdict = "MISSED" if value > most else "met" if aim is None or value <= aim else "met, short of the aim"
    print(f"  {what}: {value:.3g} (at most {most:g}{f', aim {aim:g}' if aim else ''}): {verdict}", flush=True)
    if value > most:
        misses.append(what)


def finish() -> None:
    sys.exit(f"missed: {'; '.join(misses)}" if misses else 0)
