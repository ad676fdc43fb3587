"""Builds the program in this folder for some definitions, and has it run them."""

import json
import os
import subprocess
from pathlib import Path

REGION, ACCOUNT = "us-east-1", "123456789012"
EXECUTION = "run"


def arns(workflow):
    """The ARNs of a workflow's machine and of its execution."""
    prefix = f"arn:aws:states:{REGION}:{ACCOUNT}"
    return f"{prefix}:stateMachine:{workflow}", f"{prefix}:execution:{workflow}:{EXECUTION}"


class Runner:
    def __init__(self, definitions):
        """`definitions` has each definition under the name of its module."""
        tests = Path(__file__).resolve().parent.parent
        programs = Path(os.environ["ASL_PROGRAMS"])
        folder = programs.parent / "integration-definitions"
        folder.mkdir(parents=True, exist_ok=True)
        # Files that stay as they are cause no second build.
        for file in folder.iterdir():
            if file.stem not in definitions:
                file.unlink()
        for name, definition in definitions.items():
            file, text = folder / f"{name}.json", json.dumps(definition, indent=1)
            if not file.exists() or file.read_text() != text:
                file.write_text(text)
        build = 'source "$0" && cargo_aws build --quiet --bin asl-integration-runner'
        subprocess.run(
            ["bash", "-c", build, tests / "servers.sh"],
            env=os.environ | {"ASL_DEFINITIONS": str(folder)},
            check=True,
        )
        self.program = programs / "asl-integration-runner"
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [self.program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, workflow, value, settings=None):
        """Gives `status`, and `output` or else `error` and `cause`."""
        request = {
            "workflow": workflow,
            "execution": EXECUTION,
            "region": REGION,
            "account": ACCOUNT,
            "input": json.dumps(value),
            "settings": settings or {},
        }
        if self.process.poll() is not None:
            self.start()
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if line := self.process.stdout.readline():
            return json.loads(line)
        return {"status": "CRASHED", "cause": f"the exit status is {self.process.wait()}"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
