"""Git repositories to measure `allocdiff git` on, and the time that it takes beyond the commands that it runs."""
import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from measure import ALLOCDIFF, measure

CMAKE_BUILD = "cmake -B b -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_COMPILER_LAUNCHER=ccache && cmake --build b -j2"
MODULES, TESTS_IN_A_MODULE, DATA_FILES = 10, 100, 400

# The log is in ccache's folder, because a build that runs beside another can write nowhere else.
TIMED = """
start=$EPOCHREALTIME
"${@:2}"
status=$?
echo "$1 ${start/,/.} ${EPOCHREALTIME/,/.}" >>"$CCACHE_DIR/times"
exit $status
"""


def git(folder: str, *arguments: str) -> None:
    subprocess.run(["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", *arguments], cwd=folder, check=True)


def write(folder: str, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def new_repository(folder: str, files: dict[str, str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    write(folder, files)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
        git(folder, *arguments)


def module_source(number: int, extra: str = "") -> str:
    return f"""#include <map>
#include <sstream>
#include <string>

std::size_t count_words{number}(int lines)
{{
    static const std::string greeting(100, 'x');
    std::map<std::string, int> seen;
    for (int line = 0; line < lines; line++) {{
        std::istringstream words(greeting + " a word that is too long to be stored inline " + std::to_string(line));
        for (std::string word; words >> word;)
            seen[word]++;
    }}
    {extra}
    return seen.size();
}}
"""


def cmake_project() -> dict[str, str]:
    """A library of ten modules, with a thousand GoogleTest tests of about a millisecond in one executable."""
    files = {f"tests/data/{number}.txt": f"{number}\n" * 500 for number in range(DATA_FILES)}
    for module in range(MODULES):
        files[f"src/module{module}.cpp"] = module_source(module)
        tests = (f"TEST(Module{module}, Case{n}) {{ EXPECT_GT(count_words{module}({100 + n}), 0U); }}\n" for n in range(TESTS_IN_A_MODULE))
        files[f"tests/module{module}.cpp"] = f"#include <gtest/gtest.h>\nstd::size_t count_words{module}(int);\n{''.join(tests)}"
    files["CMakeLists.txt"] = """cmake_minimum_required(VERSION 3.16)
project(words CXX)
file(GLOB sources src/*.cpp)
file(GLOB tests tests/*.cpp)
add_library(words ${sources})
add_executable(suite ${tests})
target_link_libraries(suite words gtest gtest_main pthread)
enable_testing()
add_test(NAME suite COMMAND suite)
"""
    return files


@dataclass
class GateTime:
    total: float
    builds: float  # during which at least one build ran
    runs: list[float]
    compiled: int  # files that ccache did not have


def ccache_misses() -> int:
    lines = subprocess.run(["ccache", "--print-stats"], capture_output=True, text=True, check=True).stdout.splitlines()
    return int(dict(line.split("\t") for line in lines)["cache_miss"])


def time_gate(folder: str, build: str, command: list[str], status: int) -> GateTime:
    """Judges the work tree against HEAD. CCACHE_DIR must be set."""
    timed, log = Path("timed").resolve(), Path(os.environ["CCACHE_DIR"], "times")
    timed.write_text(TIMED)
    log.parent.mkdir(exist_ok=True)
    log.write_text("")
    misses, start = ccache_misses(), time.time()
    measure([ALLOCDIFF, "git", "HEAD", "--repo", folder, "--tests", "--build", f"bash '{timed}' build sh -c '{build}'", "--", "bash", str(timed), "run", *command], {}, (status,))
    total = time.time() - start
    spans = sorted((float(begin), float(end), kind) for kind, begin, end in map(str.split, log.read_text().splitlines()))
    builds = last_end = 0.0
    for begin, end, kind in spans:
        if kind == "build":
            builds += max(0, end - max(begin, last_end))
            last_end = max(last_end, end)
    return GateTime(total, builds, [end - begin for begin, end, kind in spans if kind == "run"], ccache_misses() - misses)
