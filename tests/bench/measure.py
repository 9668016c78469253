"""Running a command and reporting against targets, for the three measuring scripts."""
import os
import select
import signal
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
# Ten times the job may cost this much more: sorting and cache misses are not quite linear.
MOST_GROWTH = 15

misses: list[str] = []


@dataclass
class Cost:
    seconds: float
    megabytes: float  # the peak resident size of the largest process


class Process:
    """Runs under GNU time: a child of this script would start with the script's own resident size."""

    def __init__(self, command: list[str], variables: dict[str, str], name: str = "job", turn_seconds: float = 0) -> None:
        self.peak, self.errors = Path(f"{name}.peak"), Path(f"{name}.errors")
        self.command = ["/usr/bin/time", "-f", "%M", "-o", str(self.peak), "env", *(f"{k}={v}" for k, v in variables.items()), *command]
        self.child: subprocess.Popen[bytes] | None = None
        self.turn_seconds = turn_seconds
        self.seconds = 0.0

    def run_for(self, seconds: float | None) -> bool:
        """Starts or resumes it, and stops it again after that time. Returns whether it has ended."""
        start = time.perf_counter()
        if self.child:
            os.killpg(self.child.pid, signal.SIGCONT)
        else:
            with self.errors.open("wb") as errors:
                self.child = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True)
        with open(os.pidfd_open(self.child.pid), "rb") as handle:
            has_ended = bool(select.select([handle], [], [], seconds)[0])
        if not has_ended:
            os.killpg(self.child.pid, signal.SIGSTOP)
        self.seconds += time.perf_counter() - start
        return has_ended

    def cost(self, statuses: tuple[int, ...]) -> Cost:
        status = self.child.wait() if self.child else None
        if status not in statuses:
            sys.exit(f"{' '.join(self.command)} exited with {status}: {self.errors.read_text(errors='replace')[-500:]}")
        return Cost(self.seconds, int(self.peak.read_text().split()[-1]) / 1000)


def measure_in_turns(processes: list[Process], statuses: tuple[int, ...] = (0,)) -> list[Cost]:
    """A shared host's speed can halve within a second. Taking turns gives all the processes the same conditions."""
    running = processes
    try:
        while running:
            running = [process for process in running if not process.run_for(process.turn_seconds if len(running) > 1 else None)]
    finally:
        for process in running:
            if process.child:
                os.killpg(process.child.pid, signal.SIGKILL)
    return [process.cost(statuses) for process in processes]


def measure(command: list[str], variables: dict[str, str], statuses: tuple[int, ...] = (0,)) -> Cost:
    return measure_in_turns([Process(command, variables)], statuses)[0]


def shim(dump: str = "run.dump", stacks: str = "0") -> dict[str, str]:
    Path(dump).unlink(missing_ok=True)
    return {"LD_PRELOAD": SHIM, "COUNTALLOC_OUT": dump, "COUNTALLOC_STACKS": stacks}


def target(what: str, value: float, most: float, aim: float | None = None) -> None:
    verdict = "MISSED" if value > most else "met" if aim is None or value <= aim else "met, short of the aim"
    print(f"  {what}: {value:.3g} (at most {most:g}{f', aim {aim:g}' if aim else ''}): {verdict}", flush=True)
    if value > most:
        misses.append(what)


def report_growth(name: str, size: int, before: Cost, after: Cost, most: float = MOST_GROWTH) -> None:
    print(f"{size:>10,} {name:24} {before.seconds:6.2f} -> {after.seconds:5.2f} s {before.megabytes:5.0f} -> {after.megabytes:4.0f} MB")
    target(f"growth, {name}", max(after.seconds / before.seconds, after.megabytes / before.megabytes), most)


def finish() -> None:
    sys.exit(f"missed: {'; '.join(misses)}" if misses else 0)
