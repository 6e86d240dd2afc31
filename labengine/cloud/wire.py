"""Read and write the JSON of SQS, and the forms and XML of SNS, as LocalStack would.

LocalStack walks an API's model afresh for each call. Here each shape is compiled once, to a
function. A reader takes only well-formed input, and raises one of UNUSUAL for anything else.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from itertools import count
from typing import Any
from urllib.parse import unquote_to_bytes
from xml.sax.saxutils import escape

type Convert = Callable[[Any], Any]

UNUSUAL = (AttributeError, KeyError, RecursionError, TypeError, ValueError)
JSON_TYPES = {"string": str, "integer": int, "boolean": bool}


def json_reader(shape: Any) -> Convert:
    """From parsed JSON to an operation's parameters."""
    match shape.type_name:
        case "structure":
            return _structure_reader(shape, json_reader)
        case "list":
            member, as_list = json_reader(shape.member), _exactly(list)
            return lambda given: [member(item) for item in as_list(given)]
        case "map":
            value = json_reader(shape.value)
            return lambda given: {key: value(item) for key, item in given.items()}
        case "blob":
            return b64decode
    return _exactly(JSON_TYPES[shape.type_name])


def parse_form(body: bytes) -> dict[str, Any]:
    """`A.member.1=x` becomes {"A": {"member": {"1": "x"}}}."""
    tree: dict[str, Any] = {}
    for field in body.decode("ascii").split("&"):
        name, value = field.split("=")
        *path, leaf = name.split(".")
        node = tree
        for step in path:
            node = node.setdefault(step, {})
        if leaf in node:
            raise ValueError(name)
        value = value.replace("+", " ")
        node[leaf] = unquote_to_bytes(value).decode() if "%" in value else value
    return tree


def form_reader(shape: Any) -> Convert:
    """From a parsed form to an operation's parameters."""
    match shape.type_name:
        case "structure":
            return _structure_reader(shape, form_reader)
        case "list":
            member = form_reader(shape.member)
            return lambda given: [member(item) for item in _numbered(given["member"])]
        case "map":
            key, value = form_reader(shape.key), form_reader(shape.value)
            k, v = _name(shape.key, "key"), _name(shape.value, "value")
            return lambda given: {key(e[k]): value(e[v]) for e in _numbered(given["entry"])}
        case "blob":
            return b64decode
        case "boolean":
            return {"true": True, "false": False}.__getitem__
    return _exactly({"string": str}[shape.type_name])


def json_writer(shape: Any) -> Convert:
    """From a provider's reply to what `json.dumps` takes. What is None is left out."""
    match shape.type_name:
        case "structure":
            members = {name: json_writer(member) for name, member in shape.members.items()}
            return lambda reply: {
                name: value if type(value) is str else members[name](value)
                for name, value in reply.items()
                if value is not None and name in members
            }
        case "list":
            member = json_writer(shape.member)
            return lambda reply: [member(item) for item in reply if item is not None]
        case "map":
            value = json_writer(shape.value)
            return lambda reply: {k: value(v) for k, v in reply.items() if v is not None}
        case "blob":
            return lambda reply: b64encode(reply).decode()
    return lambda reply: reply


def xml_writer(shape: Any) -> Convert:
    """From a provider's reply to the text inside its element."""
    match shape.type_name:
        case "structure":
            members = {name: xml_writer(member) for name, member in shape.members.items()}
            return lambda reply: "".join(
                [
                    f"<{name}>{members[name](value)}</{name}>"
                    for name, value in reply.items()
                    if value is not None and name in members
                ]
            )
        case "list":
            member = xml_writer(shape.member)
            return lambda reply: "".join([f"<member>{member(item)}</member>" for item in reply])
        case "map":
            value = xml_writer(shape.value)
            return lambda reply: "".join(
                f"<entry><key>{escape(key)}</key><value>{value(item)}</value></entry>"
                for key, item in reply.items()
                if item is not None
            )
        case "boolean":
            return json.dumps
        case "string":
            return lambda reply: escape(str(reply))
    raise KeyError(shape.type_name)


def _structure_reader(shape: Any, reader: Callable[[Any], Convert]) -> Convert:
    members = {name: reader(member) for name, member in shape.members.items()}
    required = set(shape.required_members)

    def read(given: Any) -> dict[str, Any]:
        if not required <= given.keys():
            raise KeyError(required)
        return {name: members[name](value) for name, value in given.items()}

    return read


def _exactly(kind: type) -> Convert:
    def read(given: Any) -> Any:
        if type(given) is not kind:
            raise TypeError(kind)
        return given

    return read


def _numbered(items: dict[str, Any]) -> list[Any]:
    return [items[str(number)] for number, _ in zip(count(1), items)]


def _name(shape: Any, default: str) -> str:
    return shape.serialization.get("name", default)
