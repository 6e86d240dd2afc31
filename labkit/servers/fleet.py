"""Throwaway servers that belong to one process, such as the programs of one café."""

from labengine.processes.group import ServerGroup as Fleet

__all__ = ["Fleet"]
