"""The machinery beneath labkit. It is private, and knows nothing of Jupyter or nbgrader."""
