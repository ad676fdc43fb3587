"""Runs a folder of integration cases against the moto at AWS_ENDPOINT_URL."""

import json
import os
import re
import sys
import urllib.request
from contextlib import suppress
from functools import cache
from pathlib import Path

import boto3
from botocore.exceptions import BotoCoreError, ClientError
from botocore.response import StreamingBody
from runner import Runner, arns

REFERENCE = re.compile(r"\{\{(\w+)\}\}")


class Mismatch(Exception):
    pass


FAULTS = (Mismatch, BotoCoreError, ClientError, ImportError, LookupError)


def fill(value, saved):
    """Replaces each `{{name}}` that names a saved value, in strings and keys."""
    if isinstance(value, str):
        return REFERENCE.sub(lambda it: str(saved.get(it[1], it[0])), value)
    if isinstance(value, list):
        return [fill(item, saved) for item in value]
    if isinstance(value, dict):
        return {fill(key, saved): fill(item, saved) for key, item in value.items()}
    return value


def without(value, names):
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if key not in names}
    return value


def check(wanted, found, path, is_exact, ignored=()):
    """Raises Mismatch. Unless `is_exact`, objects may have more members than are wanted."""
    wanted, found = without(wanted, ignored), without(found, ignored)

    def require(holds):
        if not holds:
            raise Mismatch(f"{path} is {json.dumps(found, default=str)}, not {json.dumps(wanted)}")

    if isinstance(wanted, dict) and wanted.keys() == {"$any"}:
        require(wanted["$any"] == "any" or isinstance(found, str))
    elif isinstance(wanted, dict) and wanted.keys() == {"$json"}:
        try:
            parsed = json.loads(found)
        except (TypeError, ValueError):
            require(False)
        check(wanted["$json"], parsed, path, is_exact, ignored)
    elif isinstance(wanted, dict):
        require(isinstance(found, dict))
        require(wanted.keys() == found.keys() if is_exact else wanted.keys() <= found.keys())
        for key, item in wanted.items():
            check(item, found[key], f"{path}.{key}", is_exact, ignored)
    elif isinstance(wanted, list):
        require(isinstance(found, list) and len(found) == len(wanted))
        if not is_exact and path.endswith(".Messages"):
            require(matches_in_some_order(wanted, found))
        else:
            for index, item in enumerate(wanted):
                check(item, found[index], f"{path}[{index}]", is_exact, ignored)
    else:
        require(wanted == found and isinstance(wanted, bool) == isinstance(found, bool))


def matches_in_some_order(wanted, found):
    for index, candidate in enumerate(found):
        try:
            check(wanted[0], candidate, "", is_exact=False)
        except Mismatch:
            continue
        if matches_in_some_order(wanted[1:], found[:index] + found[index + 1 :]):
            return True
    return not wanted


@cache
def client(service):
    return boto3.client(service)


def call(step, saved):
    reply = getattr(client(step["service"]), step["call"])(**fill(step.get("args", {}), saved))
    for name, path in step.get("save", {}).items():
        saved[name] = reply
        for part in path.split("."):
            saved[name] = saved[name][int(part) if isinstance(saved[name], list) else part]
    return {
        key: item.read().decode() if isinstance(item, StreamingBody) else item
        for key, item in reply.items()
    }


def placeholders(case):
    """The saved values that the definition has. They are known only after it is compiled."""
    names = {"state_machine_arn", "execution_arn"}
    names.update(name for step in case.get("setup", []) for name in step.get("save", {}))
    return names & set(REFERENCE.findall(json.dumps(case["definition"])))


def set_up(workflow, case):
    """Resets moto, makes the case's calls, and gives the saved values."""
    reset = urllib.request.Request(os.environ["AWS_ENDPOINT_URL"] + "/moto-api/reset", b"")
    urllib.request.urlopen(reset).close()
    saved = dict(zip(["state_machine_arn", "execution_arn"], arns(workflow), strict=True))
    for step in case.get("setup", []):
        call(step, saved)
    return saved


def settle(case):
    """Puts into the definition the saved values that are the same in every run, such as most ARNs.
    A placeholder could not stand in a key, a path or a Choice rule."""
    if not placeholders(case):
        return
    # A set-up that fails is reported when the case runs.
    with suppress(*FAULTS):
        first, second = set_up("first", case), set_up("second", case)
        same = {name: value for name, value in first.items() if second[name] == value}
        case["definition"] = fill(case["definition"], same)


def run(runner, workflow, case):
    saved = set_up(workflow, case)
    settings = {name: str(saved[name]) for name in placeholders(case)}
    result = runner.run(workflow, fill(case.get("input", {}), saved), settings)

    wanted, ignored = fill(case["expect"], saved), case.get("moto", {}).get("ignore", [])
    if result["status"] != wanted["status"]:
        raise Mismatch(f"it should have {wanted['status']}, but gave {json.dumps(result)}")
    if wanted["status"] == "SUCCEEDED":
        check(wanted["output"], result["output"], "$", True, ignored)
    elif wanted["status"] == "FAILED":
        check(wanted.get("error"), result["error"], f"the error of {result['cause']!r}", True)
    for step in case.get("after", []):
        reply = call(step, saved)
        check(fill(step.get("reply", {}), saved), reply, step["call"], is_exact=False)


def main(folder):
    files = sorted(folder.rglob("*.json"))
    if not files:
        sys.exit(f"{folder} has no cases")
    cases, failed, skipped = {}, 0, 0
    for index, file in enumerate(files):
        try:
            case = json.loads(file.read_bytes())
            settle(case)
            suffix = "_with_settings" if placeholders(case) else ""
        except (AttributeError, KeyError, ValueError) as error:
            print(f"FAIL {file.stem}: it is no case: {error!r}")
            failed += 1
            continue
        if reason := case.get("moto", {}).get("skip"):
            print(f"SKIP {file.stem}: {reason}")
            skipped += 1
        else:
            cases[f"case_{index}{suffix}"] = file.stem, case
    definitions = {
        workflow: fill(case["definition"], {it: f"${{{it}}}" for it in placeholders(case)})
        for workflow, (_, case) in cases.items()
    }
    with Runner(definitions) as runner:
        for workflow, (name, case) in cases.items():
            try:
                run(runner, workflow, case)
            except FAULTS as error:
                print(f"FAIL {name}: {error if isinstance(error, Mismatch) else repr(error)}")
                failed += 1
    print(f"{len(files) - failed - skipped} passed, {failed} failed, {skipped} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
