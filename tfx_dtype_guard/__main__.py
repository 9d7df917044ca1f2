from tfx_dtype_guard.cli import main

main(prog_name="tfx-dtype-guard")
