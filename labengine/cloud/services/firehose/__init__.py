"""Patches to Firehose."""
