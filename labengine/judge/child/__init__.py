"""Runs in the answer's process, and in the fork server that makes those processes."""
