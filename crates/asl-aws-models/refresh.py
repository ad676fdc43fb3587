"""Rewrites data/ from the models of the botocore that is installed.

    pip install --upgrade botocore && python3 crates/asl-aws-models/refresh.py

The same botocore and zlib give the same bytes.

`models.bin` is one raw DEFLATE stream for each service, and `services.tsv` says where each
is. A service is text in four sections, with an empty line between them: its metadata, its
endpoints, its operations and its shapes. Each of those is a line of fields that tabs
separate. A field is a name and then traits, which are `key` or `key=value`, with spaces
between them. A shape, or a line of endpoints, is referred to by its place in its section.
"""

import zlib
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import botocore
from botocore.endpoint_provider import EndpointProvider
from botocore.exceptions import EndpointResolutionError
from botocore.loaders import Loader

Json = Mapping[str, Any]
Traits = dict[str, object]
# The URL, and the region that requests are signed for.
Endpoint = tuple[str, str]

DATA = Path(__file__).parent / "data"
# A second name for `pinpoint-sms-voice`.
ALIASES = {"sms-voice"}
# What the regions of each partition start with. The first is every other region's.
PARTITIONS = ["", "cn-", "us-gov-", "us-iso-", "us-isob-", "us-isof-", "eu-isoe-", "eusc-de-"]

METADATA = ["apiVersion", "endpointPrefix", "jsonVersion", "signingName", "targetPrefix"]
BINDINGS = [
    "flattened",
    "hostLabel",
    "idempotencyToken",
    "jsonvalue",
    "location",
    "locationName",
    "streaming",
    "timestampFormat",
    "xmlAttribute",
]
KINDS = ["document", "eventstream", "exception", "sensitive", "sparse", "union"]


def field(name: str, traits: Traits) -> str:
    words = [name]
    for key, value in traits.items():
        if value is True:
            words.append(key)
        elif value is not None and value is not False:
            words.append(f"{key}={value}")
    if any(len(word.split()) != 1 for word in words):
        raise ValueError(f"white space in {words}")
    return " ".join(words)


def pick(source: Json, keys: list[str]) -> Traits:
    return {key: source.get(key) for key in keys}


def namespace(source: Json) -> Traits:
    found = source.get("xmlNamespace", {})
    if isinstance(found, str):
        return {"xmlns": found}
    return {"xmlns": found.get("uri"), "xmlnsPrefix": found.get("prefix")}


def auth(source: Json) -> str | None:
    return ",".join(scheme.partition("#")[2] for scheme in source.get("auth", [])) or None


def metadata_line(metadata: Json) -> str:
    traits = pick(metadata, [*METADATA, "signatureVersion"]) | namespace(metadata)
    traits["protocols"] = ",".join(metadata.get("protocols", [metadata["protocol"]]))
    traits["auth"] = auth(metadata)
    traits["awsQueryCompatible"] = "awsQueryCompatible" in metadata
    return field("service", traits)


def reference(name: str, target: Json, places: Mapping[str, int], **more: object) -> str:
    traits: Traits = {"shape": places[target["shape"]], **more}
    traits["contextParam"] = target.get("contextParam", {}).get("name")
    return field(name, traits | pick(target, [*BINDINGS, "resultWrapper"]) | namespace(target))


def operation_line(name: str, operation: Json, endpoints: int, places: Mapping[str, int]) -> str:
    checksum = operation.get("httpChecksum", {})
    traits = pick(operation["http"], ["method", "requestUri", "responseCode"]) | {
        "endpoints": endpoints,
        "hostPrefix": operation.get("endpoint", {}).get("hostPrefix"),
        "auth": auth(operation),
        "authtype": operation.get("authtype"),
        "unsignedPayload": operation.get("unsignedPayload"),
        "checksumRequired": checksum.get(
            "requestChecksumRequired", operation.get("httpChecksumRequired")
        ),
        "checksumMember": checksum.get("requestAlgorithmMember"),
        "errors": ",".join(str(places[it["shape"]]) for it in operation.get("errors", [])) or None,
    }
    sides = [reference(it, operation[it], places) for it in ("input", "output") if it in operation]
    return "\t".join([field(name, traits), *sides])


def shape_line(name: str, shape: Json, places: Mapping[str, int]) -> str:
    error = shape.get("error", {})
    traits = pick(shape, ["type", *BINDINGS, *KINDS]) | namespace(shape)
    traits |= {"code": error.get("code"), "status": error.get("httpStatusCode")}
    members = shape.get("members") or {
        part: shape[part] for part in ("member", "key", "value") if part in shape
    }
    fields = [
        reference(
            member,
            target,
            places,
            required=member in shape.get("required", []),
            payload=member == shape.get("payload"),
        )
        for member, target in members.items()
    ]
    # The values of an enumeration stand in place of members, and may have spaces.
    values = shape.get("enum", [])
    if any("\t" in value or "\n" in value for value in values):
        raise ValueError(f"a separator in the values of {name}")
    return "\t".join([field(name, traits), *fields, *values])


def resolve(rules: EndpointProvider, region: str, flags: Json) -> Endpoint | None:
    try:
        endpoint = rules.resolve_endpoint(Region=region, **flags)
    except EndpointResolutionError:
        return None
    schemes = endpoint.properties.get("authSchemes", [])
    signing_regions = (it["signingRegion"] for it in schemes if "signingRegion" in it)
    return endpoint.url, next(signing_regions, region)


def endpoint_fields(rules: EndpointProvider, regions: list[str], fixed: Json) -> Iterator[str]:
    """A template for each partition, and before those the regions that do not follow theirs."""

    def fill(template: Endpoint | None, old: str, new: str) -> Endpoint | None:
        if template is None:
            return None
        return template[0].replace(old, new), template[1].replace(old, new)

    for fips, dual_stack in product([False, True], repeat=2):
        flags = {"UseFIPS": fips, "UseDualStack": dual_stack, **fixed}
        found: dict[str, Endpoint | None] = {}
        for prefix in PARTITIONS:
            # No rule names this region, so it gets what its partition has in general.
            region = f"{prefix or 'us-'}any-9"
            template = fill(resolve(rules, region, flags), region, "{region}")
            if not prefix or template != found[""]:
                found[prefix] = template
        for region in regions:
            general = found[max((it for it in found if region.startswith(it)), key=len)]
            own = resolve(rules, region, flags)
            if own != fill(general, "{region}", region):
                found[region] = own
        if not any(found.values()):
            continue
        for prefix in sorted(found, key=lambda it: (-len(it), it)):
            url, signing_region = found[prefix] or (None, None)
            traits: Traits = {"regions": prefix, "fips": fips, "dualStack": dual_stack}
            yield field("endpoint", traits | {"url": url, "signingRegion": signing_region})


def service_text(model: Json, rules: EndpointProvider, regions: list[str]) -> str:
    endpoints: list[str] = []
    known: dict[str, int] = {}

    def endpoints_of(operation: Json) -> int:
        """A few services have other endpoints for some of their operations."""
        fixed = {key: it["value"] for key, it in operation.get("staticContextParams", {}).items()}
        if (key := repr(fixed)) not in known:
            line = "\t".join(["endpoints", *endpoint_fields(rules, regions, fixed)])
            if line not in endpoints:
                endpoints.append(line)
            known[key] = endpoints.index(line)
        return known[key]

    shapes = sorted(model["shapes"].items())
    places = {name: place for place, (name, _) in enumerate(shapes)}
    operations = [
        operation_line(name, operation, endpoints_of(operation), places)
        for name, operation in sorted(model["operations"].items())
    ]
    sections = [
        [metadata_line(model["metadata"])],
        endpoints,
        operations,
        [shape_line(name, it, places) for name, it in shapes],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections)


def main() -> None:
    # The extras are botocore's own additions, which the services do not have.
    loader = Loader(
        [Loader.BUILTIN_DATA_PATH], include_default_search_paths=False, include_default_extras=False
    )
    partitions = loader.load_data("partitions")
    regions = sorted(
        region
        for partition in partitions["partitions"]
        for region in partition["regions"]
        if not region.endswith("-global")
    )
    index = [f"# botocore {botocore.__version__}: service id, botocore's name, offset, length"]
    models = bytearray()
    for name in sorted(set(loader.list_available_services("service-2")) - ALIASES):
        model = loader.load_service_model(name, "service-2")
        rules = EndpointProvider(loader.load_service_model(name, "endpoint-rule-set-1"), partitions)
        packed = zlib.compress(service_text(model, rules, regions).encode(), level=9, wbits=-15)
        index.append(f"{model['metadata']['serviceId']}\t{name}\t{len(models)}\t{len(packed)}")
        models += packed
    (DATA / "models.bin").write_bytes(models)
    (DATA / "services.tsv").write_bytes("".join(f"{line}\n" for line in index).encode())


if __name__ == "__main__":
    main()
