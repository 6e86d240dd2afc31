"""Patches to EventBridge."""
