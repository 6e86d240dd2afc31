"""Patches to S3."""
