"""A client of the API that holds every answer against docs/openapi.json."""

import http.client
import json
import re
import socket

import jsonschema

from tools.lab.server import ROOT

DESCRIPTION = json.loads((ROOT / "docs/openapi.json").read_text())
OPERATIONS = {f"{method.upper()} {path}": operation
              for path, item in DESCRIPTION["paths"].items() for method, operation in item.items()}


def resolved(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return DESCRIPTION["components"][kind][name]


def strict(schema):
    """OpenAPI's dialect as JSON Schema, in which an undescribed member is an error."""
    schema = dict(resolved(schema))
    if schema.get("nullable"):
        schema["type"] = [schema["type"], "null"]
    if "items" in schema:
        schema["items"] = strict(schema["items"])
    if "properties" in schema:
        schema["properties"] = {key: strict(each) for key, each in schema["properties"].items()}
        schema.setdefault("additionalProperties", False)
    return schema


def operation_at(method, path):
    for name, operation in OPERATIONS.items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", name), f"{method} {path}"):
            return name, operation
    raise AssertionError(f"docs/openapi.json lacks {method} {path}")


class Api:
    def __init__(self, server):
        self.server = server
        self.succeeded = set()
        self.etag = None  # of the last answer

    def __call__(self, method, target, body=None, status=200, headers=None):
        """Bytes and text are sent as they are, and any other body as JSON."""
        name, operation = operation_at(method, target.partition("?")[0])
        if not isinstance(body, (bytes, str, type(None))):
            body = json.dumps(body)
        response, text = self.exchange(method, target, body, headers or {})
        self.etag = response.getheader("etag")
        assert response.status == status, text
        responses = operation["responses"]
        content = resolved(responses.get(str(status), responses["default"]))["content"]
        media_type = response.getheader("content-type")
        answer = json.loads(text) if media_type == "application/json" else text
        jsonschema.Draft4Validator(strict(content[media_type]["schema"])).validate(answer)
        if status == 200:
            described = {resolved(each)["name"] for each in operation.get("parameters", [])}
            assert set(re.findall(r"[?&]([^=]+)=", target)) <= described
            self.succeeded.add(name)
        return answer

    def exchange(self, method, target, body, headers):
        connection = http.client.HTTPConnection("localhost")
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.settimeout(300)
            connection.sock.connect(str(self.server.socket))
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            return response, response.read().decode(errors="replace")
