# PIPELINE DEFINITION
# Name: dtype-check
# Description: Checks labels against predictions, and succeeds whatever the verdict. Without `enforce` it always succeeds.
# Inputs:
#    baseline_model: system.Artifact
#    beam_pipeline_args: list
#    enforce: bool [Default: True]
#    eval_config: str [Default: '']
#    eval_config_file: system.Artifact
#    example_splits: list
#    examples: system.Artifact
#    examples_stage: str [Default: '']
#    expects_blessing: bool [Default: False]
#    max_predictions: int [Default: 0.0]
#    model: system.Artifact
#    module_file: system.Artifact
#    module_path: str [Default: '']
#    payload_format: str [Default: 'tf.Example']
#    schema: system.Artifact
#    severities: dict
#    targets: dict
#    transform_graph: system.Artifact
# Outputs:
#    html_report: system.HTML
#    markdown_report: system.Markdown
#    validation_result: system.Artifact
components:
  comp-dtype-check:
    executorLabel: exec-dtype-check
    inputDefinitions:
      artifacts:
        baseline_model:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          isOptional: true
        eval_config_file:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          isOptional: true
        examples:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        model:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          isOptional: true
        module_file:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          isOptional: true
        schema:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          isOptional: true
        transform_graph:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          isOptional: true
      parameters:
        beam_pipeline_args:
          isOptional: true
          parameterType: LIST
        enforce:
          defaultValue: true
          isOptional: true
          parameterType: BOOLEAN
        eval_config:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        example_splits:
          isOptional: true
          parameterType: LIST
        examples_stage:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        expects_blessing:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        max_predictions:
          defaultValue: 0.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        module_path:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        payload_format:
          defaultValue: tf.Example
          isOptional: true
          parameterType: STRING
        severities:
          isOptional: true
          parameterType: STRUCT
        targets:
          isOptional: true
          parameterType: STRUCT
    outputDefinitions:
      artifacts:
        html_report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
        markdown_report:
          artifactType:
            schemaTitle: system.Markdown
            schemaVersion: 0.0.1
        validation_result:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-dtype-check:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - dtype_check
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef dtype_check(\n    validation_result: Output[Artifact],\n    html_report:\
          \ Output[HTML],\n    markdown_report: Output[Markdown],\n    examples: Input[Artifact],\n\
          \    eval_config: str = \"\",\n    eval_config_file: Optional[Input[Artifact]]\
          \ = None,\n    enforce: bool = True,\n    # begin generated parameters\n\
          \    model: Optional[Input[Artifact]] = None,\n    transform_graph: Optional[Input[Artifact]]\
          \ = None,\n    baseline_model: Optional[Input[Artifact]] = None,\n    schema:\
          \ Optional[Input[Artifact]] = None,\n    example_splits: Optional[list]\
          \ = None,\n    payload_format: str = \"tf.Example\",\n    module_file: Optional[Input[Artifact]]\
          \ = None,\n    module_path: str = \"\",\n    expects_blessing: bool = False,\n\
          \    examples_stage: str = \"\",\n    severities: Optional[dict] = None,\n\
          \    targets: Optional[dict] = None,\n    max_predictions: int = 0,\n  \
          \  beam_pipeline_args: Optional[list] = None,\n    # end generated parameters\n\
          ) -> None:\n    \"\"\"Checks labels against predictions, and succeeds whatever\
          \ the verdict. Without `enforce` it always succeeds.\"\"\"\n    # begin\
          \ generated version\n    # For release 0.1.0. This line is part of KFP's\
          \ cache key.\n    # end generated version\n    import shutil\n    import\
          \ tempfile\n    from pathlib import Path\n\n    def check(output: str) ->\
          \ Any:\n        if bool(eval_config) == bool(eval_config_file):\n      \
          \      raise tfx_dtype_guard.UsageError(\"give either eval_config, the config's\
          \ text, or eval_config_file\")\n        with tempfile.TemporaryDirectory()\
          \ as scratch:\n            config_text = Path(scratch, \"eval_config\")\n\
          \            config_text.write_text(eval_config, encoding=\"utf-8\")\n \
          \           return tfx_dtype_guard.check(\n                examples=examples.path,\n\
          \                eval_config=eval_config_file.path if eval_config_file else\
          \ config_text,\n                output=output,\n                # begin\
          \ generated arguments\n                model=model.path if model else None,\n\
          \                transform_graph=transform_graph.path if transform_graph\
          \ else None,\n                baseline_model=baseline_model.path if baseline_model\
          \ else None,\n                schema=schema.path if schema else None,\n\
          \                example_splits=example_splits,\n                payload_format=payload_format,\n\
          \                module_file=module_file.path if module_file else None,\n\
          \                module_path=module_path or None,\n                expects_blessing=expects_blessing,\n\
          \                examples_stage=examples_stage or None,\n              \
          \  severities=severities,\n                targets=targets,\n          \
          \      max_predictions=max_predictions or None,\n                beam_pipeline_args=beam_pipeline_args,\n\
          \                # end generated arguments\n            )\n\n    validation_result.metadata[\"\
          passed\"] = 0\n    try:  # around the imports too, for an image that lacks\
          \ the package or holds an older one\n        import tfx_dtype_guard\n  \
          \      from tfx_dtype_guard.pipeline import audit\n        from tfx_dtype_guard.report\
          \ import render\n\n        report = audit.run_check(check, validation_result.path,\
          \ enforce=enforce)\n        print(render.text(report))\n        validation_result.metadata.update(passed=int(report.passed),\
          \ examples_checked=report.examples_checked)\n        shutil.copyfile(f\"\
          {validation_result.path}/report.html\", html_report.path)\n        shutil.copyfile(f\"\
          {validation_result.path}/report.md\", markdown_report.path)\n    except\
          \ Exception as error:\n        if enforce:\n            raise\n        print(f\"\
          {type(error).__name__}: {error}\\nThe run goes on, since `enforce` is off.\"\
          )\n\n"
        image: tfx-dtype-guard:latest
pipelineInfo:
  name: dtype-check
root:
  dag:
    outputs:
      artifacts:
        html_report:
          artifactSelectors:
          - outputArtifactKey: html_report
            producerSubtask: dtype-check
        markdown_report:
          artifactSelectors:
          - outputArtifactKey: markdown_report
            producerSubtask: dtype-check
        validation_result:
          artifactSelectors:
          - outputArtifactKey: validation_result
            producerSubtask: dtype-check
    tasks:
      dtype-check:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-dtype-check
        inputs:
          artifacts:
            baseline_model:
              componentInputArtifact: baseline_model
            eval_config_file:
              componentInputArtifact: eval_config_file
            examples:
              componentInputArtifact: examples
            model:
              componentInputArtifact: model
            module_file:
              componentInputArtifact: module_file
            schema:
              componentInputArtifact: schema
            transform_graph:
              componentInputArtifact: transform_graph
          parameters:
            beam_pipeline_args:
              componentInputParameter: beam_pipeline_args
            enforce:
              componentInputParameter: enforce
            eval_config:
              componentInputParameter: eval_config
            example_splits:
              componentInputParameter: example_splits
            examples_stage:
              componentInputParameter: examples_stage
            expects_blessing:
              componentInputParameter: expects_blessing
            max_predictions:
              componentInputParameter: max_predictions
            module_path:
              componentInputParameter: module_path
            payload_format:
              componentInputParameter: payload_format
            severities:
              componentInputParameter: severities
            targets:
              componentInputParameter: targets
        taskInfo:
          name: dtype-check
  inputDefinitions:
    artifacts:
      baseline_model:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        isOptional: true
      eval_config_file:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        isOptional: true
      examples:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
      model:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        isOptional: true
      module_file:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        isOptional: true
      schema:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        isOptional: true
      transform_graph:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        isOptional: true
    parameters:
      beam_pipeline_args:
        isOptional: true
        parameterType: LIST
      enforce:
        defaultValue: true
        isOptional: true
        parameterType: BOOLEAN
      eval_config:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      example_splits:
        isOptional: true
        parameterType: LIST
      examples_stage:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      expects_blessing:
        defaultValue: false
        isOptional: true
        parameterType: BOOLEAN
      max_predictions:
        defaultValue: 0.0
        isOptional: true
        parameterType: NUMBER_INTEGER
      module_path:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      payload_format:
        defaultValue: tf.Example
        isOptional: true
        parameterType: STRING
      severities:
        isOptional: true
        parameterType: STRUCT
      targets:
        isOptional: true
        parameterType: STRUCT
  outputDefinitions:
    artifacts:
      html_report:
        artifactType:
          schemaTitle: system.HTML
          schemaVersion: 0.0.1
      markdown_report:
        artifactType:
          schemaTitle: system.Markdown
          schemaVersion: 0.0.1
      validation_result:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.16.1
