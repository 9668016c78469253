"""The speed, the memory and the dumps of --tests, on a GoogleTest suite of short tests."""
import subprocess
from pathlib import Path
from statistics import median

from measure import ALLOCDIFF, MOST_GROWTH, SOURCES, Cost, measure, report_growth, target
from projects import new_repository, write

SIZES = (2000, 20000)
ROUNDS = 7
GIT_SECONDS = 0.1  # for the git commands that make three trees, however short the suite is


def build() -> str:
    if not Path("many_tests").exists():
        subprocess.run(["g++", "-O1", "-g", "-o", "many_tests", SOURCES / "many_tests.cpp", "-lgtest", "-pthread"], check=True)
    return str(Path("many_tests").resolve())


def make_repository() -> None:
    """A repository whose work tree edits the code and a test file, so that its gate has a third tree."""
    files = ("code.txt", "tests/data.txt")
    new_repository("repository", dict.fromkeys(files, "base\n"))
    write("repository", dict.fromkeys(files, "head\n"))


def record(suite: str, size: int, *flags: str) -> Cost:
    return measure([ALLOCDIFF, "run", "--tests", *flags, "-o", "tests.dump", "--", suite], {"TESTS": str(size)})


def dump_megabytes() -> float:
    return Path("tests.dump").stat().st_size / 1e6


def time_suite(suite: str, size: int) -> None:
    variables = {"TESTS": str(size)}
    gate = [ALLOCDIFF, "ab", "--tests", "--allow-same-build", "--base", suite, "--head", suite]
    third_tree = [ALLOCDIFF, "git", "HEAD", "--repo", "repository", "--tests", "--allow-same-build", "--", suite]
    # Each ratio is taken within one round, because the speed of a shared host drifts.
    rounds = [
        (measure([suite], variables).seconds, record(suite, size).seconds, measure(gate, variables).seconds, measure(third_tree, variables).seconds)
        for _ in range(ROUNDS)
    ]
    medians = [median(column) for column in zip(*rounds)]
    print("\n{:,} tests: native {:.3f} s, run {:.3f} s, ab {:.3f} s, git with a third tree {:.3f} s".format(size, *medians))
    target(f"ms for each of {size:,} tests, beyond 1.3 times native", median((run - 1.3 * native) / size * 1000 for native, run, _, _ in rounds), 0.1)
    target(f"runs in a gate of {size:,} tests", median(two / run for _, run, two, _ in rounds), 2.5)
    third = median((three - GIT_SECONDS) / run for _, run, _, three in rounds)
    target(f"runs in a gate of {size:,} tests with a third tree, beyond {GIT_SECONDS} s", third, 3.7)


def measure_dumps(suite: str) -> None:
    print("\ndumps with live stacks")
    record(suite, 360, "--stacks=live")
    target("MB for 360 tests", dump_megabytes(), 3)
    # As under automake, each test is a shell that starts other tools and then the test's executable.
    recipe = f"\t@sh -c 'echo $@ | sed s/test// | sort >/dev/null && sh -c \"TESTS=1 FIRST=$* {suite}\"'"
    Path("check.mk").write_text(f"check: {' '.join(f'test{number}' for number in range(100))}\ntest%:\n{recipe}\n")
    measure([ALLOCDIFF, "run", "--tests", "--stacks=live", "-o", "tests.dump", "--", "make", "-f", "check.mk", "check"], {})
    target("MB for a make check of 100 tests and 300 shells", dump_megabytes(), 10)


def suites() -> None:
    suite = build()
    make_repository()
    for size in SIZES:
        time_suite(suite, size)
    measure_dumps(suite)


def record_and_compare(suite: str, size: int) -> tuple[Cost, Cost, float]:
    return record(suite, size), measure([ALLOCDIFF, "--allow-same-build", "tests.dump", "tests.dump"], {}), dump_megabytes()


def suites_growth() -> None:
    suite = build()
    (*small, small_dump), (*large, large_dump) = (record_and_compare(suite, size) for size in SIZES)
    for stage, before, after in zip(("record", "compare"), small, large):
        report_growth(f"tests, {stage}", SIZES[1], before, after)
        target(f"MB to {stage} {SIZES[1]:,} tests", after.megabytes, 200)
    target("growth of the dump, tests", large_dump / small_dump, MOST_GROWTH)
