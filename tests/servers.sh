# shellcheck shell=bash
# Servers for tests, to be sourced. They are installed under .tools/, listen on loopback, and stop
# when the sourcing script exits.

workspace="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
tools="$workspace/.tools"
server_pids=()

stop_servers() {
    if ((${#server_pids[@]})); then
        kill "${server_pids[@]}" 2>/dev/null || true
        wait "${server_pids[@]}" 2>/dev/null || true
    fi
    server_pids=()
}
trap stop_servers EXIT

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# start_server NAME PORT COMMAND...: runs COMMAND in the background until PORT accepts connections.
start_server() {
    local log="$tools/$1.log" port=$2 deadline=$((SECONDS + 120))
    "${@:3}" >"$log" 2>&1 &
    server_pids+=($!)
    until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
        if ! kill -0 "$!" 2>/dev/null || ((SECONDS > deadline)); then
            echo "$1 did not start:" >&2
            cat "$log" >&2
            return 1
        fi
        sleep 0.2
    done
}

moto_version=5.2.7

install_moto() {
    local venv="$tools/moto"
    if [[ ! -e $venv/installed-$moto_version ]]; then
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check \
            "moto[s3,swf]==$moto_version" flask==3.1.3 flask-cors==6.1.0 werkzeug==3.1.9
        touch "$venv/installed-$moto_version"
    fi
}

# Adds what moto needs for its other services, and the botocore that our models were made from.
install_moto_services() {
    local botocore extras=apigateway,awslambda,batch,dynamodb,events,glue,ssm,stepfunctions
    botocore=$(sed -nE '1s/^# botocore ([0-9.]+).*/\1/p' "$workspace/crates/asl-aws-models/data/services.tsv")
    install_moto
    if [[ ! -e $tools/moto/installed-services-$botocore ]]; then
        "$tools/moto/bin/pip" install --quiet --disable-pip-version-check --no-compile \
            "moto[$extras]==$moto_version" "botocore==$botocore"
        touch "$tools/moto/installed-services-$botocore"
    fi
}

# Keeps AWS clients from finding any real account, or any endpoint that the environment names.
use_dummy_credentials() {
    unset "${!AWS_@}"
    export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null NO_PROXY=127.0.0.1
    export AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1
    export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_EC2_METADATA_DISABLED=true
}

# Starts moto, which stands in for AWS, and points AWS clients at it with dummy credentials.
start_moto() {
    local venv="$tools/moto" port
    install_moto
    port=$(free_port)
    use_dummy_credentials
    export AWS_ENDPOINT_URL="http://127.0.0.1:$port"
    # moto's SWF has no lock, so a poll could see half of a reply. A poll gives this one up to wait.
    # For a task that has timed out it raises ValueError, an HTTP 500 that workers would retry.
    start_server moto "$port" "$venv/bin/python" -c '
import threading
from moto import server
from moto.swf import exceptions, models, responses
lock = threading.Condition()
def locked(method):
    def call(*arguments):
        with lock:
            return method(*arguments)
    return call
responses.SWFResponse.call_action = locked(responses.SWFResponse.call_action)
models.WorkflowExecution._fire_timer = locked(models.WorkflowExecution._fire_timer)
models.sleep = lock.wait
models.ValueError = exceptions.SWFUnknownResourceFault
server.main()' --host 127.0.0.1 --port "$port"
}

aws_packages=(--package asl-aws --package asl-aws-example --package asl-aws-tests --package asl-integration-runner)

# cargo_engines COMMAND [ARGUMENT]...: cargo, for anything that links the SDKs of Temporal and SWF.
# Each choice of packages gives those other features, and so another build of many minutes. This
# always makes the same choice; name the target with `--bin` or `--test`. With ASL_ONE_BUILD set, as
# in CI, the choice includes the packages of `cargo_aws`, which then shares the build.
cargo_engines() {
    cargo "$1" --manifest-path "$workspace/Cargo.toml" --features asl-cases/servers \
        --package asl-cases --package asl-engine-tests --package asl-engines-example \
        ${ASL_ONE_BUILD:+"${aws_packages[@]}"} "${@:2}"
}

# cargo_aws COMMAND [ARGUMENT]...: the same, for anything that links asl-aws.
cargo_aws() {
    if [[ -n ${ASL_ONE_BUILD-} ]]; then
        cargo_engines "$@"
    else
        cargo "$1" --manifest-path "$workspace/Cargo.toml" "${aws_packages[@]}" "${@:2}"
    fi
}

# Puts the `temporal` command on the PATH. One that is there already is used as it is.
install_temporal() {
    local prefix="$tools/temporal-1.7.0"
    mkdir -p "$tools"
    export PATH="$PATH:$prefix/bin" TEMPORAL_VERSION_CHECK_DISABLED=1
    if ! command -v temporal >/dev/null; then
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge temporalio-cli=1.7.0
    fi
}

# Starts a Temporal server that keeps everything in memory, and sets TEMPORAL_ADDRESS.
start_temporal() {
    local port
    install_temporal
    port=$(free_port)
    export TEMPORAL_ADDRESS="127.0.0.1:$port"
    start_server temporal "$port" "$workspace/tests/temporal-server" "$port"
}

# Where `cargo_engines build` leaves its programs.
engines_folder() {
    echo "${CARGO_TARGET_DIR:-$workspace/target}/debug"
}
