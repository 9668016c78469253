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


def function(name: str, parameters: str, body: str) -> str:
    return f"static void {name}({parameters})\n{{\n{body}}}\n"


def compile_once() -> None:
    include = Path(__file__).resolve().parents[2] / "shim"
    subprocess.run(f"gcc -g -I'{include}' -o ../program{CHECKSUM} main.c", shell=True, cwd="change", check=True)


def gate(base: dict[str, str], head: dict[str, str], *flags: str) -> Action:
    new_repository("change", base)
    git("change", "tag", "start")
    compile_once()
    for name in base.keys() - head.keys():
        Path("change", name).unlink()
    write("change", head)
    compile_once()
    build = f"ln -sf '{Path.cwd()}'/program{CHECKSUM} program && test -e program"
    command = [ALLOCDIFF, "git", "start", "--repo", "change", "--build", build, "--runs", "2", "--warmup", "0", *REPORTS, *flags, "--", "./program"]
    return lambda: measure(command, {}, (1,))


def moved_tests(size: int) -> Action:
    """Every test rises, is renamed and is moved to another file. Base's tests do not build with head's code."""

    def side(word: str, blocks: int) -> dict[str, str]:
        bodies = (f"void test_{word}_{n}(void)\n{{\n    int size = {n};\n    size += 1;\n    {word}(size);\n}}\n" for n in range(size))
        calls = (f"    test_{word}_{n}();\n" for n in range(size))
        return {
            "library.c": HEADER + function(word, "int size", ALLOCATION.format("size") * blocks),
            f"tests/{word}.h": "".join(bodies),
            "tests/main.h": f'#include "{word}.h"\nint main(void)\n{{\n{"".join(calls)}}}\n',
            "main.c": '#include "library.c"\n#include "tests/main.h"\n',
        }

    return gate(side("old", 1), side("new", 2), "--tests=test_*")


def causes(size: int, *, is_renamed: bool = False, has_files: bool = False) -> Action:
    """Each cause is a function with its own window, hunk and accept line. One function calls them all."""

    def side(word: str, blocks: int) -> dict[str, str]:
        functions = {f"src/{n}.h": function(f"{word}_{n}", "void", ALLOCATION.format(n + 1) * blocks) for n in range(size)}
        calls = (f'    countalloc_begin("w{n}");\n    {word}_{n}();\n    countalloc_end("w{n}", 1);\n' for n in range(size))
        text = "".join(f'#include "{name}"\n' if has_files else body for name, body in functions.items())
        return {**(functions if has_files else {}), "main.c": f"{HEADER}{text}int main(void)\n{{\n{''.join(calls)}}}\n"}

    name = "new" if is_renamed else "work"
    action = gate(side("work", 1), side(name, 2))
    git("change", "add", "-A")
    # Every other line accepts too little.
    lines = (f"Allocdiff-Accept: {name}_{n} +1 allocs +{n + n % 2} B\n" for n in range(size))
    Path("message").write_text(f"Allocate more\n\n{''.join(lines)}")
    git("change", "commit", "-qF", "../message")
    return action


def edited_lines(size: int) -> Action:
    """One function has all the edited lines, and each of them allocates more."""

    def side(factor: int) -> dict[str, str]:
        return {"main.c": f"{HEADER}int main(void)\n{{\n{''.join(ALLOCATION.format(n * factor + 1) for n in range(size))}}}\n"}

    return gate(side(1), side(2))


def compare(kind: str, size: int, *flags: str) -> Action:
    base, head = (f"'{WORKLOADS}/changing' {kind} {size} {side}" for side in (0, 1))
    return lambda: measure([ALLOCDIFF, "ab", "--runs", "1", "--warmup", "0", "--base", base, "--head", head, *REPORTS, *flags], {}, (1,))


def distinct_stacks(size: int) -> Action:
    """Every stack is 48 calls deep, and is on one side only."""
    return compare("stacks", size)


def lost_blocks(size: int) -> Action:
    """Every block is in one list, in random order of address. Base keeps the list until exit, and head loses it."""
    return compare("list", size, "--gate", "waste")


def commits(size: int) -> Action:
    """Every commit has a tag, edits the tests and the code, and fails."""
    new_repository("history", {"count": "1", "tests/data": "0"})
    for number in range(size):
        write("history", {"count": str(number + 2), "tests/data": str(number + 1)})
        git("history", "commit", "-qam", f"Change {number}")
        git("history", "tag", f"v{number}")
    command = [ALLOCDIFF, "git", f"HEAD~{size}..HEAD", "--repo", "history", "--tests", "--runs", "1", "--format=html=report.html"]
    return lambda: measure([*command, "--", "sh", "-c", f"'{WORKLOADS}/changing' stacks 10 $(cat count)"], {}, (1,))
