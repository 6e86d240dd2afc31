"""The names that nbgrader's and JupyterHub's configuration files use."""
