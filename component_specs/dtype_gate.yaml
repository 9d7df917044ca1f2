# PIPELINE DEFINITION
# Name: dtype-gate
# Description: Fails, with the findings in its log, unless the check passed.
# Inputs:
#    validation_result: system.Artifact
components:
  comp-dtype-gate:
    executorLabel: exec-dtype-gate
    inputDefinitions:
      artifacts:
        validation_result:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-dtype-gate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - dtype_gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef dtype_gate(validation_result: Input[Artifact]) -> None:\n   \
          \ \"\"\"Fails, with the findings in its log, unless the check passed.\"\"\
          \"\n    import tfx_dtype_guard\n\n    tfx_dtype_guard.require_pass(validation_result.path)\n\
          \n"
        image: tfx-dtype-guard:latest
pipelineInfo:
  name: dtype-gate
root:
  dag:
    tasks:
      dtype-gate:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-dtype-gate
        inputs:
          artifacts:
            validation_result:
              componentInputArtifact: validation_result
        taskInfo:
          name: dtype-gate
  inputDefinitions:
    artifacts:
      validation_result:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.16.1
