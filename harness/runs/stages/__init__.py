"""The stages of a run. Each adds to the run folder only what it lacks."""
