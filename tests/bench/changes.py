"""Comparisons in which everything has changed, each in the shape that costs the most. Each function prepares one of
the given size, and returns the action to measure."""
import subprocess
from collections.abc import Callable
from pathlib import Path

from measure import ALLOCDIFF, WORKLOADS, Cost, measure
from projects import git, new_repository, write

Action = Callable[[], Cost]

HEADER = "#include <countalloc.h>\n#include <stdlib.h>\nstatic void *volatile block;\n"
ALLOCATION = "    block = malloc({});\n    free(block);\n"
REPORTS = [f"--format={name}=report.{name}" for name in ("text", "json", "markdown", "junit", "sarif", "github", "html")]
# The compiler's time is not allocdiff's, so each tree's build only links to the program that was made from its text.
CHECKSUM = "$(find . -name '*.[ch]' | sort | xargs cat | cksum | tr ' ' -)"


def compile_once() -> None:
    include = Path(__file__).resolve().parents[2] / "shim"
    subprocess.run(f"gcc -g -I'{include}' -o ../program{CHECKSUM} main.c", shell=True, cwd="change", check=True)


def gate(base: dict[str, str], head: dict[str, str], status: int, *flags: str) -> Action:
    new_repository("change", base)
    git("change", "tag", "start")
    compile_once()
    for name in base.keys() - head.keys():
        Path("change", name).unlink()
    write("change", head)
    compile_once()
    build = f"ln -sf '{Path.cwd()}'/program{CHECKSUM} program && test -e program"
    command = [ALLOCDIFF, "git", "start", "--repo", "change", "--build", build, "--runs", "2", "--warmup", "0", *REPORTS, *flags, "--", "./program"]
    return lambda: measure(command, {}, (status,))


def tests(size: int, shape: str = "moved") -> Action:
    """Every test rises, is renamed and is moved to another file. Base's tests do not build with head's code."""

    def side(word: str, blocks: int, file: str) -> dict[str, str]:
        bodies = (f"void test_{word}_{n}(void)\n{{\n    int size = {n + 1};\n    size += 1;\n    {word}(size);\n}}\n" for n in range(size))
        calls = (f"    test_{word}_{n}();\n" for n in range(size))
        return {
            "library.c": f"{HEADER}void {word}(int size)\n{{\n{ALLOCATION.format('size') * blocks}}}\n",
            file: "".join(bodies),
            "tests/main.h": f'#include "../{file}"\nint main(void)\n{{\n{"".join(calls)}}}\n',
            "main.c": '#include "library.c"\n#include "tests/main.h"\n',
        }
    if shape == "same":
        return gate(side("old", 1, "tests/old.h"), side("old", 2, "tests/old.h"), 1, "--tests=test_*")
    return gate(side("old", 1, "tests/old.h"), side("new", 2, "tests/new.h" if shape == "moved" else "tests/old.h"), 1, "--tests=test_*")


def causes(size: int, shape: str = "hunks") -> Action:
    """Each cause is a function with its own hunk of one file, and has an accept line. One function calls them all."""

    def side(blocks: int) -> dict[str, str]:
        name = "new" if shape == "renamed" and blocks == 2 else "work"
        functions = [f"static void {name}_{n}(void)\n{{\n{ALLOCATION.format(n + 1) * blocks}}}\n" for n in range(size)]
        calls = [f"    {name}_{n}();\n" for n in range(size)]
        if shape == "helper":
            functions = ["static void helper(int size)\n{\n" + ALLOCATION.format("size") + "    block = 0;\n}\n"] + [f"static void {name}_{n}(void)\n{{\n" + f"    helper({n + 1});\n" * blocks + "}\n" for n in range(size)]
        if shape == "lines":
            functions, calls = [], [ALLOCATION.format(n * blocks + 1) for n in range(size)]
        if shape in ("windows", "files"):
            calls = [f'    countalloc_begin("w{n}");\n{call}    countalloc_end("w{n}", 1);\n' for n, call in enumerate(calls)]
        files = {f"src/{n}.h": text for n, text in enumerate(functions)} if shape == "files" else {}
        text = "".join(f'#include "{name}"\n' for name in files) if files else "".join(functions)
        return {**files, "main.c": f"{HEADER}{text}int main(void)\n{{\n{''.join(calls)}}}\n"}

    action = gate(side(1), side(2), 1)
    git("change", "add", "-A")
    lines = (f"Allocdiff-Accept: work_{n} +1 allocs +{n + n % 2} B\n" for n in range(size))
    Path("message").write_text(f"Allocate more\n\n{''.join(lines)}")
    git("change", "commit", "-qF", "../message")
    return action


def compare(base: str, head: str, *flags: str) -> Action:
    command = [ALLOCDIFF, "ab", "--runs", "1", "--warmup", "0", "--base", base, "--head", head, *REPORTS, *flags]
    return lambda: measure(command, {}, (1,))


def stacks(size: int, shape: str = "deep") -> Action:
    """Every stack is deep, and is on one side only."""
    return compare(*(f"'{WORKLOADS}/changing' {shape} {size} {side}" for side in (0, 1)))


def live_blocks(size: int, shape: str = "list") -> Action:
    """Every block is live at exit, and head loses them all."""
    return compare(*(f"'{WORKLOADS}/changing' {shape} {size} {side}" for side in (0, 1)), "--gate", "waste")


def commits(size: int, shape: str = "") -> Action:
    """Every commit has a tag, edits the tests and the code, and fails."""
    new_repository("history", {"count": "1", "tests/data": "0"})
    for number in range(size):
        write("history", {"count": str(number + 2), "tests/data": str(number + 1)})
        git("history", "commit", "-qam", f"Change {number}")
        git("history", "tag", f"v{number}")
    command = [ALLOCDIFF, "git", f"HEAD~{size}..HEAD", "--repo", "history", "--tests", "--runs", "1", "--format=html=report.html"]
    return lambda: measure([*command, "--", "sh", "-c", f"'{WORKLOADS}/changing' flat $(cat count) 1"], {}, (1,))
