#!/usr/bin/env bash
# Rewrite FOLDER/requirements.txt, the hashed lock, from FOLDER/requirements.in.
# Further arguments go to `uv pip compile`, for example --upgrade.
set -euo pipefail
uv="$(cd "$(dirname "$0")/.." && pwd)/.venv/bin/uv"
cd "$1"
shift
flags=(--universal --generate-hashes --no-header --no-annotate --quiet)
flags+=(--python-version "$(cat .python-version 2>/dev/null || echo 3.11)")
[ ! -f excludes.in ] || flags+=(--excludes excludes.in)
[ ! -f overrides.in ] || flags+=(--overrides overrides.in)
"$uv" pip compile requirements.in --output-file requirements.txt "${flags[@]}" "$@"
