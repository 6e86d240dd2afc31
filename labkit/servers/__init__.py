"""A recipe for each real server that a chapter runs. `labengine.processes` runs them."""
