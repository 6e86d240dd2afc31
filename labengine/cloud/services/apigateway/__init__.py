"""Patches to API Gateway."""
