"""Runs the user's Trainer code for one step, so that its export can be checked before the real training.

`job.run_trainer` starts `child`, which runs TFX's own Trainer executor. `api.rehearse` and the DtypeRehearsal node then
check the model that it leaves, or report why there is none.
"""
