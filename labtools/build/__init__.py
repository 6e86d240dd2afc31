"""Tools for those who write the course: saved outputs, released exercises and the site."""
