"""The command that a hub's configuration gives its spawner. Like `config`, it only names a tool."""

import runpy

if __name__ == "__main__":
    runpy.run_module("labtools.hub", run_name="__main__")
