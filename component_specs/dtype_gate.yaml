# PIPELINE DEFINITION
# Name: dtype-gate
# Description: Gives True if the check passed. If not, it logs the findings and fails, or without `enforce` gives False.
# Inputs:
#    enforce: bool [Default: True]
#    validation_result: system.Artifact
# Outputs:
#    Output: bool
components:
  comp-dtype-gate:
    executorLabel: exec-dtype-gate
    inputDefinitions:
      artifacts:
        validation_result:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        enforce:
          defaultValue: true
          isOptional: true
          parameterType: BOOLEAN
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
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
          \ *\n\ndef dtype_gate(validation_result: Input[Artifact], enforce: bool\
          \ = True) -> bool:\n    \"\"\"Gives True if the check passed. If not, it\
          \ logs the findings and fails, or without `enforce` gives False.\"\"\"\n\
          \    try:\n        import tfx_dtype_guard\n\n        tfx_dtype_guard.require_pass(validation_result.path)\n\
          \    except Exception as error:\n        if enforce:\n            raise\n\
          \        print(f\"{type(error).__name__}: {error}\\nThe run goes on, since\
          \ `enforce` is off.\")\n        return False\n    return True\n\n"
        image: tfx-dtype-guard:latest
pipelineInfo:
  name: dtype-gate
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: dtype-gate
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
          parameters:
            enforce:
              componentInputParameter: enforce
        taskInfo:
          name: dtype-gate
  inputDefinitions:
    artifacts:
      validation_result:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
    parameters:
      enforce:
        defaultValue: true
        isOptional: true
        parameterType: BOOLEAN
  outputDefinitions:
    parameters:
      Output:
        parameterType: BOOLEAN
schemaVersion: 2.1.0
sdkVersion: kfp-2.16.1
