"""The pass over the examples: a batch becomes counts, and a Beam job adds them up."""
