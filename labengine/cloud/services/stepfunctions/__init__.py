"""Patches to Step Functions."""
