"""Write docs/protocol.schema.json from the message types: python docs/make_schema.py"""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, TypeAdapter

from dialogue import messages
from dialogue.api import values

PATH = Path(__file__).with_name("protocol.schema.json")


def field_docstrings(model: type[BaseModel]) -> Iterator[tuple[str, str]]:
    """pydantic can read these itself, but only as a class is made, which would slow the client."""
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        for pair in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(text)):
                    yield name, inspect.cleandoc(text)


def schema() -> dict[str, Any]:
    types = TypeAdapter(messages.Request | messages.Answer).json_schema()["$defs"]
    for name, definition in types.items():
        definition.pop("additionalProperties", None)  # A later version may add fields anywhere.
        if "properties" not in definition:
            continue
        fields = definition["properties"]
        for field in fields.values():
            field.pop("title", None)
        for field, text in field_docstrings(getattr(messages, name, None) or getattr(values, name)):
            fields[field]["description"] = text
        if "type" in fields:
            del fields["type"]["default"]
            definition["required"] = ["type", *definition.get("required", [])]

    def one_of(union: Any, description: str) -> dict[str, Any]:
        members = [{"$ref": f"#/$defs/{model.__name__}"} for model in get_args(union)]
        return {"description": description, "oneOf": members}

    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"The dialogue wire protocol, version {messages.PROTOCOL_VERSION}",
        "oneOf": [{"$ref": "#/$defs/Request"}, {"$ref": "#/$defs/Answer"}],
        "$defs": {
            "Request": one_of(messages.Request, "What a client sends."),
            "Answer": one_of(messages.Answer, "What the bot sends."),
            **types,
        },
    }


if __name__ == "__main__":
    PATH.write_text(json.dumps(schema(), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
