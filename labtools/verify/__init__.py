"""Prove an exercise's check."""
