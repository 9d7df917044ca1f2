"""The text of each rule's snapshot. `make snapshots` runs this module, which rewrites them all."""

from pathlib import Path

from tests.unit.builder.assemble import FILES
from tests.unit.rules.cases import CASES
from tfx_dtype_guard.evidence.plan import spelled

FOLDER = Path(__file__).parent / "snapshots"


def path_of(code):
    return FOLDER / f"{code}.txt"


def render(code):
    """What the rule says in each of its cases: the user's message, then what it tells the engine."""
    lines = []
    for case in CASES:
        if case.code == code:
            lines += [f"# {case.name}", *_case_lines(case), ""]
    return "\n".join(lines)


def _case_lines(case):
    for verdict in case.verdicts():
        if verdict.rule.code == case.code:
            yield str(verdict.finding(FILES))
            yield from _problem_lines(verdict.problem)


def _problem_lines(problem):
    place = {"model": problem.model, "output": problem.output, "step": problem.step, "rows": problem.rows}
    if any(place.values()):
        yield "> " + ", ".join(f"{name} {value}" for name, value in place.items() if value)
    if problem.explains:
        yield "> explains " + ", ".join(problem.explains)
    for edit in problem.edits:
        yield f"> {'guesses' if edit.guess else 'tries'}{' (far)' if edit.far else ''}: {edit.says}"
        yield from (f">   {_describe_change(change)}" for change in edit.changes)


def _describe_change(change):
    if change.source:
        return f"{spelled(change.path)} = {spelled(change.source)}"
    if change.value is None:
        return f"del {spelled(change.path)}"
    return f"{spelled(change.path)} = {change.value!r}"


def rewrite():
    texts = {path_of(code): render(code) for code in {case.code for case in CASES}}
    for path in FOLDER.glob("*.txt"):
        path.unlink()
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    rewrite()
