#!/usr/bin/env bash
# Make sure that uv can find a Python 3.12, which LeRobot needs. The Makefile looks in .venv too.
set -euo pipefail
cd "$(dirname "$0")/.."
if .venv/bin/uv python find --system 3.12 >/dev/null 2>&1; then
  exit 0
elif command -v micromamba >/dev/null; then
  # In the cache, because the environments that are made from it outlive a checkout.
  prefix="$(.venv/bin/python -c 'from orch_common.cache import cache_dir; print(cache_dir())')/python3.12"
  [ -x "$prefix/bin/python3.12" ] || micromamba create --quiet --yes --prefix "$prefix" -c conda-forge python=3.12
  mkdir -p .venv/python3.12/bin
  ln -sf "$prefix/bin/python3.12" .venv/python3.12/bin/
else
  .venv/bin/uv python install --no-bin 3.12
fi
