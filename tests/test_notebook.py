import nbformat
from nbclient import NotebookClient

from tests import cases


def test_a_result_and_a_report_draw_themselves_and_the_gate_raises_in_its_cell(tmp_path):
    paths = cases.arguments()
    cells = [
        f"""
from tfx import v1 as tfx
from tfx.orchestration.experimental.interactive.interactive_context import InteractiveContext
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tfx_dtype_guard import DtypeGate, DtypeGuard, check

context, types = InteractiveContext(pipeline_root={str(tmp_path)!r}), tfx.types.standard_artifacts
examples = tfx.dsl.Importer({paths["examples"]!r}, types.Examples, properties={{"split_names": '["eval"]'}}).with_id("examples")
model = tfx.dsl.Importer({paths["model"]!r}, types.Model).with_id("model")
config = EvalConfig(model_specs=[{{"label_key": "name"}}], metrics_specs=[{{"metrics": [{{"class_name": "AUC"}}]}}])
guard = DtypeGuard(examples=examples.outputs["result"], model=model.outputs["result"], eval_config=config)
for node in (examples, model, guard):
    context.run(node)
""",
        'context.show(guard.outputs["validation_result"])',
        f"report = check(model={paths['model']!r}, examples={paths['examples']!r}, eval_config=config)\nreport",
        'context.run(DtypeGate(guard.outputs["validation_result"]))',
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=300, allow_errors=True).execute()
    errors = [
        [(each.ename, each.evalue) for each in cell.outputs if each.output_type == "error"] for cell in notebook.cells
    ]
    assert errors[:3] == [[], [], []] and errors[3][0][0] == "Blocked"
    for cell in notebook.cells[1:3]:
        html = "".join(each.get("data", {}).get("text/html", "") for each in cell.outputs)
        assert 'class="dtype-guard"' in html and "string-label" in html
