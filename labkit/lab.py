"""The handle on one account in the lab: clients, clock, trace and faults."""

import os

import boto3

from labengine.accounts import environment
from labengine.accounts.account import Account, Held

__all__ = ["Account", "Held", "Lab"]


class Lab(Account):
    """A fresh account, which bare boto3 clients and `!aws` in this process use from now on.

    The clock runs in real time, plus skips. With `clock="stopped"`, only skips and empty long
    polls move it, so everything comes out the same on every run.
    """

    def __init__(self, clock: str = "running") -> None:
        super().__init__(clock)
        wanted = self.variables()
        for name in set(environment.foreign_variables()) - set(wanted):
            del os.environ[name]
        os.environ.update(wanted)
        boto3.DEFAULT_SESSION = self._session()
