"""Serve the course to a class through JupyterHub."""
