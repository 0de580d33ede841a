#!/usr/bin/env bash
# Generate the Python stubs from protos/ into FOLDER (default: their place in services/common).
set -euo pipefail
cd "$(dirname "$0")/.."
out="${1:-services/common/orch_common/v1}"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
# An old protoc on purpose: its output loads on every protobuf runtime from 4 on.
protoc=(.venv/bin/uv run --quiet --no-project --isolated --python '>=3.11,<3.13'
  --with grpcio-tools==1.62.3 --with 'setuptools<80' python -W ignore -m grpc_tools.protoc)
"${protoc[@]}" -Iprotos --python_out="$scratch" --pyi_out="$scratch" protos/orch/v1/*.proto
mkdir -p "$out"
for stub in "$scratch"/orch/v1/*; do
  sed -E "s/^from orch\.v1 import/from orch_common.v1 import/; s/'orch\.v1\.([a-z]+_pb2)'/'orch_common.v1.\1'/" \
    "$stub" >"$out/$(basename "$stub")"
done
"${protoc[@]}" -Iservices/common/protos --descriptor_set_out="$out/standard.binpb" \
  services/common/protos/*.proto
echo '"""Generated from protos/ by scripts/stubs.sh."""' >"$out/__init__.py"
