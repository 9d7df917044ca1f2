"""The TFX nodes.

`wiring.guarded` puts a DtypeGuard and a DtypeGate before each Evaluator. The guard's executor calls `check` and
publishes a ValidationResult, whatever the verdict. The gate reads that result, and raises unless it passed.
"""
