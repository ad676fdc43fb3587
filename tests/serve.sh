# shellcheck shell=bash
# The `asl` command and its servers, for tests. Sourcing this also sources tests/servers.sh, so a server
# listens on loopback and stops when the sourcing script exits.

# shellcheck source=tests/servers.sh
source "$(dirname "${BASH_SOURCE[0]}")/servers.sh"

# build_asl [--release]: builds the command, and sets `asl` to its path. A release build of the command
# compiles optimized servers.
#
# Unless ASL_CACHE_DIR is set, the programs that it compiles share the workspace's target folder, so
# cargo reuses each crate from a registry that has been built there with the same features.
# shellcheck disable=SC2120
build_asl() {
    local target=${CARGO_TARGET_DIR:-$workspace/target} profile=${1:---debug}
    cargo build --quiet --manifest-path "$workspace/Cargo.toml" --package asl-cli "$@"
    asl=$target/${profile#--}/asl
    if [[ -z ${ASL_CACHE_DIR-} ]]; then
        export ASL_CACHE_DIR=$target/asl-cache
        mkdir -p "$ASL_CACHE_DIR"
        ln -sfn .. "$ASL_CACHE_DIR/target"
    fi
}

# start_asl serve|ui ARGUMENT...: runs the command in the background, on a free port, until it listens.
# It sets `asl_url`, `asl_pid`, and `asl_log` to a file with the command's output.
start_asl() {
    local deadline=$((SECONDS + 1800))
    asl_log=$ASL_CACHE_DIR/server-${#server_pids[@]}.log
    : >"$asl_log"
    "$asl" "$@" --listen 127.0.0.1:0 >>"$asl_log" 2>&1 &
    asl_pid=$!
    server_pids+=("$asl_pid")
    until asl_url=$(sed -n 's/^Listening on //p' "$asl_log") && [[ $asl_url ]]; do
        if ! kill -0 "$asl_pid" 2>/dev/null || ((SECONDS > deadline)); then
            echo "asl $1 did not start:" >&2
            cat "$asl_log" >&2
            return 1
        fi
        sleep 0.1
    done
}
