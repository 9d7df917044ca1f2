"""The components in a real notebook kernel."""

import nbformat
from nbclient import NotebookClient


def errors_of(cell):
    return [output for output in cell.outputs if output.output_type == "error"]


def test_a_result_and_a_report_draw_themselves_and_the_gate_raises_in_its_cell(tmp_path):
    cells = [
        f"""
from pathlib import Path
from tfx.orchestration.experimental.interactive.interactive_context import InteractiveContext
from pipelines import common, penguins
from tfx_dtype_guard import DtypeGate, DtypeGuard, check

folder = Path({str(tmp_path)!r})
context = InteractiveContext(pipeline_root=str(folder), beam_pipeline_args=common.BEAM_ARGS)
nodes = common.components(penguins.write_data(folder), penguins.MODULE, penguins.BROKEN, "unused")[:5]
examples, model = nodes[0].outputs["examples"], nodes[4].outputs["model"]
guard = DtypeGuard(examples=examples, model=model, eval_config=penguins.BROKEN)
for node in (*nodes, guard):
    context.run(node)
""",
        'context.show(guard.outputs["validation_result"])',
        "report = check(model=model.get()[0].uri, examples=examples.get()[0].uri, eval_config=penguins.BROKEN)\nreport",
        'context.run(DtypeGate(guard.outputs["validation_result"]))',
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=300, allow_errors=True).execute()
    for cell in notebook.cells[:3]:
        assert errors_of(cell) == []
    assert errors_of(notebook.cells[3])[0].ename == "Blocked"
    for cell in notebook.cells[1:3]:
        html = "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)
        assert 'class="dtype-guard"' in html
        assert "string-label" in html
