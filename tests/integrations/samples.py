"""Sample values for botocore's shapes, and what they look like in a Task."""

import base64
import re
from datetime import UTC, datetime

TIME = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
# Characters that mean something in a URL, a form, JSON or XML.
AWKWARD = "a b/c?d=e&f+g%41#<h>\"i'\\é"
# Members whose values the clients look into.
PARTICULAR = {
    "Bucket": "bucket",
    "ChecksumAlgorithm": "SHA256",
    "CopySource": "bucket/the café",
    "EndpointId": "global.id",
    "KvsARN": "arn:aws:cloudfront::123456789012:key-value-store/id",
}
# botocore's own conveniences, which Step Functions lacks, would change these, or a checksum given
# among them would stand in for the one that is compared.
LEFT_OUT = re.compile(
    r"SSECustomerKey|^Checksum(?!Algorithm|Mode)|^ContentLength$|^ContentMD5$|^Expires$"
)


def sample(shape, name="", within=(), variant=0):
    """A value with every member that it can have, each structure once along a path."""
    if shape.type_name == "structure" and shape.is_document_type:
        return {"text": AWKWARD, "numbers": [1, -2, 0.5], "none": None}
    if shape.type_name == "structure":
        if within.count(shape.name) > 1:
            return None
        members = [it for it in shape.members.items() if within or not LEFT_OUT.search(it[0])]
        if shape.is_tagged_union:
            members = [members[variant % len(members)]]
        values = {key: sample(it, key, (*within, shape.name)) for key, it in members}
        return {key: value for key, value in values.items() if value is not None} or None
    if shape.type_name == "list":
        # Two items show the separators, and deeper down one keeps the size in bounds.
        count = 2 if len(within) < 3 else 1
        items = [sample(shape.member, name, within, index) for index in range(count)]
        return [item for item in items if item is not None] or None
    if shape.type_name == "map":
        value = sample(shape.value, name, within)
        is_in_headers = shape.serialization.get("location") == "headers"
        return value and ({"key": "value"} if is_in_headers else {AWKWARD: value, "key": value})
    if shape.type_name == "string":
        if shape.serialization.get("jsonvalue"):
            return None
        if name in PARTICULAR or shape.enum:
            return PARTICULAR.get(name) or shape.enum[variant % len(shape.enum)]
        is_plain = shape.serialization.get("location") == "header"
        return f"{name}{variant}" if is_plain else f"{name}{variant} {AWKWARD}"
    return {
        "blob": f'{{"text":"{name}"}}'.encode(),
        "boolean": variant == 0,
        "double": 1.5,
        "float": 2.25,
        "integer": 7 + variant,
        "long": 2**40,
        "timestamp": TIME,
    }[shape.type_name]


def member_name(name, is_optimized):
    """Written apart from the compiler's rule, from the same description."""
    if not is_optimized:
        name = {"NULL": "Nul", "Equals": "EqualsValue", "equals": "EqualsValue"}.get(name, name)
        capitals = re.match(r"[A-Z]+(?=[A-Z][a-z])|[A-Z]+(?![a-z])|", name)[0]
        name = capitals.lower() + name[len(capitals) :]
    return name[0].upper() + name[1:]


def in_task(shape, value, is_optimized, service):
    """What botocore takes or gives, as a Task does."""

    def convert(shape, value):
        if shape.type_name == "structure" and not shape.is_document_type:
            return {
                member_name(key, is_optimized): convert(shape.members[key], item)
                for key, item in value.items()
                if key in shape.members
            } | absent_lists(shape, value)
        if shape.type_name == "list":
            return [convert(shape.member, item) for item in value]
        if shape.type_name == "map":
            return {key: convert(shape.value, item) for key, item in value.items()}
        if shape.type_name == "blob" and isinstance(value, bytes):
            is_base64 = is_optimized and service == "dynamodb"
            return (base64.b64encode(value) if is_base64 else value).decode()
        if shape.type_name == "timestamp":
            iso = value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            return int(value.timestamp() * 1000) if is_optimized else iso
        return value

    def absent_lists(shape, value):
        return {
            member_name(key, is_optimized): []
            for key, member in shape.members.items()
            if (is_optimized, service, member.type_name) == (True, "ecs", "list")
            and key not in value
        }

    return convert(shape, value) if shape else {}
