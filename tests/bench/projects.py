"""Git repositories to measure `allocdiff git` on, and the time that it takes beyond the commands that it runs."""
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measure import ALLOCDIFF, measure, target

CMAKE_BUILD = "cmake -B b -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_COMPILER_LAUNCHER=ccache && cmake --build b -j2"
MODULES, TESTS_IN_A_MODULE, DATA_FILES = 10, 100, 400
ROUNDS = 5

TIMED = """
start=$EPOCHREALTIME
"${@:2}"
status=$?
echo "$1 ${start/,/.} ${EPOCHREALTIME/,/.}" >>"$0.log"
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
    builds: float
    runs: list[float]
    own: float  # all the rest


def time_gate(folder: str, build: str, command: list[str], status: int) -> GateTime:
    """Judges the work tree against HEAD."""
    timed, log = Path("timed").resolve(), Path("timed.log")
    timed.write_text(TIMED)
    log.write_text("")
    gate = [ALLOCDIFF, "git", "HEAD", "--repo", folder, "--tests", "--build", f"bash '{timed}' build sh -c '{build}'"]
    total = measure([*gate, "--", "bash", str(timed), "run", *command], {"CCACHE_DIR": str(Path("cache").resolve())}, (status,)).seconds
    spans = [(kind, float(end) - float(begin)) for kind, begin, end in map(str.split, log.read_text().splitlines())]
    builds, runs = ([seconds for kind, seconds in spans if kind == wanted] for wanted in ("build", "run"))
    return GateTime(sum(builds), runs, total - sum(builds) - sum(runs))


def warm_gates(status: int) -> list[GateTime]:
    """The first gate fills the compiler's cache."""
    gates = [time_gate("project", CMAKE_BUILD, ["ctest", "--test-dir", "b"], status) for _ in range(1 + ROUNDS)][1:]
    columns = zip(*((gate.builds, sum(gate.runs[:2]), sum(gate.runs[2:]), gate.own) for gate in gates))
    print("builds {:.2f} s, first runs {:.2f} s, further runs {:.2f} s, the rest {:.2f} s".format(*map(median, columns)))
    return gates


def project() -> None:
    print("\nallocdiff git --tests on a CMake project, with a warm ccache")
    new_repository("project", cmake_project())
    write("project", {"src/module0.cpp": module_source(0, "lines++;")})
    target("seconds beyond the builds and the suite's runs", median(gate.own for gate in warm_gates(0)), 1)
    write("project", {"src/module0.cpp": module_source(0, "const std::string copy = greeting;")})
    gates = warm_gates(1)
    target("further runs of each side, if 100 tests rise", max(len(gate.runs) / 2 - 1 for gate in gates), 6)
    # The first two runs are of the whole suite, and the usual later one is of the tests that rose.
    beyond = (gate.own + sum(gate.runs[2:]) - 2 * 6 * median(gate.runs[2:]) for gate in gates)
    target("seconds beyond 6 runs of those tests on each side", median(beyond), 2)
