# PIPELINE DEFINITION
# Name: dtype-check
# Description: Checks labels against predictions, and succeeds whatever the verdict. eval_config is text format or JSON.
# Inputs:
#    baseline_model: str [Default: '']
#    beam_pipeline_args: list
#    eval_config: str
#    example_splits: list
#    examples: system.Artifact
#    examples_stage: str [Default: '']
#    expects_blessing: bool [Default: False]
#    model: system.Artifact
#    module_file: str [Default: '']
#    module_path: str [Default: '']
#    payload_format: str [Default: 'tf.Example']
#    schema: str [Default: '']
#    severities: dict
#    targets: dict
#    transform_graph: str [Default: '']
# Outputs:
#    html_report: system.HTML
#    markdown_report: system.Markdown
#    validation_result: system.Artifact
components:
  comp-dtype-check:
    executorLabel: exec-dtype-check
    inputDefinitions:
      artifacts:
        examples:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        model:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        baseline_model:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        beam_pipeline_args:
          isOptional: true
          parameterType: LIST
        eval_config:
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
        module_file:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        module_path:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        payload_format:
          defaultValue: tf.Example
          isOptional: true
          parameterType: STRING
        schema:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        severities:
          isOptional: true
          parameterType: STRUCT
        targets:
          isOptional: true
          parameterType: STRUCT
        transform_graph:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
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
          \ *\n\ndef dtype_check(\n    model: Input[Artifact],\n    examples: Input[Artifact],\n\
          \    eval_config: str,\n    validation_result: Output[Artifact],\n    html_report:\
          \ Output[HTML],\n    markdown_report: Output[Markdown],\n    # The other\
          \ paths are URIs, not artifacts: KFP's local runner fails on an optional\
          \ artifact that is left out.\n    # begin generated parameters\n    transform_graph:\
          \ str = \"\",\n    baseline_model: str = \"\",\n    schema: str = \"\",\n\
          \    example_splits: Optional[list] = None,\n    payload_format: str = \"\
          tf.Example\",\n    module_file: str = \"\",\n    module_path: str = \"\"\
          ,\n    expects_blessing: bool = False,\n    examples_stage: str = \"\",\n\
          \    severities: Optional[dict] = None,\n    targets: Optional[dict] = None,\n\
          \    beam_pipeline_args: Optional[list] = None,\n    # end generated parameters\n\
          ) -> None:\n    \"\"\"Checks labels against predictions, and succeeds whatever\
          \ the verdict. eval_config is text format or JSON.\"\"\"\n    import shutil\n\
          \    import tempfile\n\n    import tfx_dtype_guard\n\n    with tempfile.NamedTemporaryFile(\"\
          w\", encoding=\"utf-8\", suffix=\".eval_config\") as config:\n        config.write(eval_config)\n\
          \        config.flush()\n        report = tfx_dtype_guard.check(\n     \
          \       examples=examples.path,\n            eval_config=config.name,\n\
          \            model=model.path,\n            output=validation_result.path,\n\
          \            # begin generated arguments\n            transform_graph=transform_graph\
          \ or None,\n            baseline_model=baseline_model or None,\n       \
          \     schema=schema or None,\n            example_splits=example_splits,\n\
          \            payload_format=payload_format,\n            module_file=module_file\
          \ or None,\n            module_path=module_path or None,\n            expects_blessing=expects_blessing,\n\
          \            examples_stage=examples_stage or None,\n            severities=severities,\n\
          \            targets=targets,\n            beam_pipeline_args=beam_pipeline_args,\n\
          \            # end generated arguments\n        )\n    shutil.copy(f\"{validation_result.path}/report.html\"\
          , html_report.path)\n    shutil.copy(f\"{validation_result.path}/report.md\"\
          , markdown_report.path)\n    validation_result.metadata.update(passed=int(report.passed),\
          \ examples_checked=report.examples_checked)\n\n"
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
            examples:
              componentInputArtifact: examples
            model:
              componentInputArtifact: model
          parameters:
            baseline_model:
              componentInputParameter: baseline_model
            beam_pipeline_args:
              componentInputParameter: beam_pipeline_args
            eval_config:
              componentInputParameter: eval_config
            example_splits:
              componentInputParameter: example_splits
            examples_stage:
              componentInputParameter: examples_stage
            expects_blessing:
              componentInputParameter: expects_blessing
            module_file:
              componentInputParameter: module_file
            module_path:
              componentInputParameter: module_path
            payload_format:
              componentInputParameter: payload_format
            schema:
              componentInputParameter: schema
            severities:
              componentInputParameter: severities
            targets:
              componentInputParameter: targets
            transform_graph:
              componentInputParameter: transform_graph
        taskInfo:
          name: dtype-check
  inputDefinitions:
    artifacts:
      examples:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
      model:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
    parameters:
      baseline_model:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      beam_pipeline_args:
        isOptional: true
        parameterType: LIST
      eval_config:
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
      module_file:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      module_path:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      payload_format:
        defaultValue: tf.Example
        isOptional: true
        parameterType: STRING
      schema:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      severities:
        isOptional: true
        parameterType: STRUCT
      targets:
        isOptional: true
        parameterType: STRUCT
      transform_graph:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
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
