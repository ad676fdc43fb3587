"""Compares the built-in integrations with botocore, operation by operation.

Each is called with every parameter that it has, against a server on loopback that records the
request and replies with every member that the output has.
"""

import csv
import json
import os
import re
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.etree.ElementTree import canonicalize

import botocore.session
from botocore import UNSIGNED
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest, HeadersDict
from botocore.config import Config
from botocore.exceptions import BotoCoreError
from botocore.model import OperationModel
from botocore.parsers import create_parser
from botocore.serialize import create_serializer
from cases import Mismatch, check
from runner import REGION, Runner, arns
from samples import in_task, sample

SESSION = botocore.session.get_session()
PROTOCOLS = {"awsJson1_0", "awsJson1_1", "awsQuery", "restJson1", "restXml"}
# Their optimized integrations stay handlers, so only their `aws-sdk:` calls are compared.
NOT_BUILT_IN = {"elasticmapreduce", "states"}
# What differs between any two clients or requests, or is checked on its own.
UNCOMPARED = re.compile(
    "accept-encoding|amz-sdk-.*|authorization|content-length|expect|host|user-agent"
    "|x-amz-(content-sha256|date|region-set)"
)


@dataclass
class Message:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes


class Server(HTTPServer):
    request: Message | None = None
    reply: tuple[dict[str, str], bytes]


class Recorder(BaseHTTPRequestHandler):
    def record(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        self.server.request = Message(self.command, self.path, headers, body)
        headers, body = self.server.reply
        self.send_response_only(200)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command != "HEAD" else b"")

    do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = record


class Captured(Exception):
    pass


def botocore_request(service, operation, parameters):
    """What botocore would send. It is stopped before it does."""

    def capture(request, **_):
        raise Captured(request)

    # Without a signature, since one service's needs a library that botocore lacks here.
    config = Config(
        signature_version=UNSIGNED,
        parameter_validation=False,
        inject_host_prefix=False,
        disable_request_compression=True,
        retries={"total_max_attempts": 1},
    )
    client = SESSION.create_client(service, config=config)
    client.meta.events.register("before-send", capture)
    try:
        getattr(client, botocore.xform_name(operation))(**parameters)
    except Captured as captured:
        request = captured.args[0]
    url, body = urlsplit(request.url), request.body or b""
    body = body.read() if hasattr(body, "read") else body
    headers = {
        name.lower(): value.decode() if isinstance(value, bytes) else value
        for name, value in request.headers.items()
    }
    body = body.encode() if isinstance(body, str) else body
    return Message(request.method, f"{url.path}?{url.query}", headers, body)


def protocol_of(model):
    return next(it for it in model.metadata.get("protocols", [model.protocol]) if "cbor" not in it)


def comparable(message, protocol):
    """The request, less the choices that its protocol leaves open."""
    path, _, query = message.target.partition("?")
    headers = {name: it for name, it in message.headers.items() if not UNCOMPARED.fullmatch(name)}
    body = message.body.decode()
    if protocol == "query":
        body = dict(parse_qsl(body, keep_blank_values=True))
        headers["content-type"] = headers["content-type"].removesuffix("; charset=utf-8")
    elif protocol == "rest-xml" and body.startswith("<"):
        body = canonicalize(body)
        # botocore gives XML no type, and its checksum is of its own spelling of the same XML.
        headers.pop("content-type", None)
        headers |= {name: "" for name in headers if name.startswith("x-amz-checksum-")}
    elif protocol != "rest-xml" and body:
        body = json.loads(body)
    query = sorted(parse_qsl(query, keep_blank_values=True))
    return {
        "method": message.method,
        "path": path,
        "query": query,
        "headers": headers,
        "body": body,
    }


def check_signature(message, model, is_anonymous):
    """botocore signs the request as it arrived, and must come to the same signature."""
    authorization = message.headers.get("authorization")
    check(not is_anonymous, authorization is not None, "whether it is signed", True)
    if is_anonymous:
        return
    if model.service_name == "cloudfront-keyvaluestore":
        # Signatures of this kind are randomised.
        kind = [authorization.split()[0], message.headers["x-amz-region-set"]]
        return check(["AWS4-ECDSA-P256-SHA256", "*"], kind, "the signature", True)
    names = re.search("SignedHeaders=([^,]*)", authorization)[1].split(";")
    url = f"http://{message.headers['host']}{message.target}"
    headers = {name: message.headers[name] for name in names}
    request = AWSRequest(message.method, url, headers, message.body)
    request.context["timestamp"] = message.headers["x-amz-date"]
    kind = S3SigV4Auth if model.signing_name == "s3" else SigV4Auth
    signer = kind(SESSION.get_credentials(), model.signing_name, REGION)
    text = signer.string_to_sign(request, signer.canonical_request(request))
    check(signer.signature(text, request), authorization.rpartition("=")[2], "the signature", True)


def make_reply(operation, protocol):
    """A reply with every member, which botocore writes as if it were a request."""
    shape, name = operation.output_shape, operation.name
    if shape is None:
        return {}, f"<{name}Response/>".encode() if protocol == "query" else b""
    values = sample(shape) or {}
    values.pop("FunctionError", None)
    values.pop("FailedEntryCount", None)
    for key, member in shape.members.items():
        if member.serialization.get("location") == "statusCode":
            values.pop(key)
    root = {"shape": shape.name, "locationName": f"{name}Result"}
    model = {"name": name, "input": root, "http": {"method": "POST", "requestUri": "/"}}
    writer = create_serializer("rest-xml" if protocol == "query" else protocol, False)
    as_request = OperationModel(model, operation.service_model)
    if payload := shape.serialization.get("payload"):
        as_request.input_shape.members[payload].serialization.setdefault("name", payload)
    written = writer.serialize_to_request(values, as_request)
    body = written["body"]
    body = body.encode() if isinstance(body, str) else body
    if protocol == "query":
        body = f"<{name}Response>{body.decode() or f'<{name}Result/>'}</{name}Response>".encode()
    return {name: str(value) for name, value in written["headers"].items()}, body


def adjust(resource, parameters, given, wanted):
    """Applies what Step Functions does beyond the API: to botocore's parameters, to the Task's, and
    to the result that is wanted."""
    match resource:
        case "aws-sdk:s3:putObject":
            given["Body"] = json.loads(given["Body"])
        case "lambda:invoke":
            given["Payload"], wanted["Payload"] = map(
                json.loads, [given["Payload"], wanted["Payload"]]
            )
        case "bedrock:invokeModel":
            wanted["Body"] = json.loads(wanted["Body"])
            for name in wanted.keys() - {"Body", "ContentType"}:
                del wanted[name]
        case "events:putEvents":
            for entry in parameters["Entries"]:
                entry["Resources"] += arns("all")
        case "glue:startJobRun":
            wanted["JobName"] = given["JobName"]


def compare(runner, server, resource, service, name):
    model = SESSION.get_service_model(service)
    operation, protocol = model.operation_model(name), protocol_of(model)
    is_optimized = not resource.startswith("aws-sdk:")
    parameters = (operation.input_shape and sample(operation.input_shape)) or {}
    given = in_task(operation.input_shape, parameters, is_optimized, service)
    server.request, server.reply = None, make_reply(operation, protocol)
    headers, body = server.reply
    reply = {"status_code": 200, "headers": HeadersDict(headers), "body": body}
    parsed = create_parser(protocol).parse(reply, operation.output_shape)
    wanted = in_task(operation.output_shape, parsed, is_optimized, service)
    adjust(resource, parameters, given, wanted)

    result = runner.run("all", {"resource": resource, "parameters": given})
    if name.startswith("SendTask"):
        # These answer our own tokens, which the sample is not.
        found = [result.get("error"), server.request]
        return check(["Sfn.InvalidTokenException", None], found, "the result", True)
    if result["status"] != "SUCCEEDED":
        raise Mismatch(json.dumps(result))
    theirs = comparable(botocore_request(service, name, parameters), protocol)
    check(theirs, comparable(server.request, protocol), "request", True)
    check_signature(server.request, model, operation.resolved_auth_type == "none")
    output = {key: it for key, it in result["output"].items() if not key.startswith("Sdk")}
    check(wanted, output, "result", True)


def read_resources(table):
    """Each operation's `aws-sdk:` call, and its optimized one if that is listed."""
    resources = {}
    with open(table, newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["protocol"] not in PROTOCOLS:
                continue
            service, name = call = row["botocore_service"], row["operation"]
            listed = row["resource"].removeprefix("arn:aws:states:::").partition(".")[0]
            if listed.partition(":")[0] not in NOT_BUILT_IN:
                resources[listed] = call
            service_id = SESSION.get_service_model(service).service_id.lower()
            sdk_name = re.sub(r"^amazon|^aws|\W|service$", "", service_id)
            resources[f"aws-sdk:{sdk_name}:{name[0].lower()}{name[1:]}"] = call
    return dict(sorted(resources.items()))


def definition(resources):
    """One machine for all, which is much quicker to compile than one for each."""
    states = {
        it: {
            "Type": "Task",
            "Resource": f"arn:aws:states:::{it}",
            "InputPath": "$.parameters",
            "End": True,
        }
        for it in resources
    }
    choices = [{"Variable": "$.resource", "StringEquals": it, "Next": it} for it in resources]
    states["Choose"] = {"Type": "Choice", "Choices": choices}
    return {"StartAt": "Choose", "States": states}


def main(table):
    server = Server(("127.0.0.1", 0), Recorder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.server_port}"
    resources, failed = read_resources(table), 0
    with Runner({"all": definition(resources)}) as runner:
        for resource, (service, name) in resources.items():
            try:
                compare(runner, server, resource, service, name)
            except (Mismatch, BotoCoreError) as mismatch:
                print(f"FAIL {resource}: {str(mismatch)[:1500]}")
                failed += 1
    operations = len(set(resources.values()))
    print(f"{len(resources) - failed} passed, {failed} failed, of {operations} operations")
    return 1 if failed or not resources else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
