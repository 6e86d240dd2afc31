"""What a person runs: the `labkit` command and the tools behind it. Nothing imports this floor."""
