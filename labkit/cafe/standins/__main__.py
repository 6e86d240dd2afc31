import json
import sys
from importlib import import_module

from labkit.cafe.exchange import web_server
from labkit.cafe.standins import ROLES, Settings

settings = Settings(**json.loads(sys.argv[2]))
make_handler = getattr(import_module(f"{__package__}.{ROLES[settings.role]}"), settings.role)
web_server(make_handler(settings), int(sys.argv[1])).serve_forever()
