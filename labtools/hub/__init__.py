"""Serve the course to a class through JupyterHub."""

LISTENER = "LABKIT_HUB_LISTENER"
"""Set for a server that has a network of its own: the descriptor on which the proxy reaches it."""
