#!/usr/bin/env bash
# Prepare a machine that has Docker for the container tests, and for plain `docker compose up`.
# It installs Compose and grpcurl if they are missing, and adds its choices to the ignored .env.
set -euo pipefail
cd "$(dirname "$0")/../.."
cache="$(.venv/bin/python -c 'from orch_common.cache import cache_dir; print(cache_dir())')"
stand_in=orch-base:stand-in

# Prints the path of a program from conda-forge.
tool() {
  local prefix="$cache/tools/$1"
  if [ ! -x "$prefix/bin/$1" ]; then
    command -v micromamba >/dev/null || { echo "Install $1, or micromamba." >&2; return 1; }
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$1" >&2
  fi
  echo "$prefix/bin/$1"
}

# What .env already says stays.
choose() {
  grep -qs "^$1=" .env || printf "\n%s='%s'\n" "$1" "$2" >>.env
}

if ! docker compose version >/dev/null 2>&1; then
  compose="$(tool docker-compose)"
  plugins="${DOCKER_CONFIG:-$HOME/.docker}/cli-plugins"
  mkdir -p "$plugins"
  ln -sf "$compose" "$plugins/"
fi
if ! PATH=".venv/bin:$PATH" command -v grpcurl >/dev/null; then
  grpcurl="$(tool grpcurl)"
  ln -sf "$grpcurl" .venv/bin/
fi

# A machine that can build the stand-in needs no image registry. Any other pulls the public image.
if [ "$(id -u)" = 0 ] && command -v debootstrap >/dev/null && command -v micromamba >/dev/null; then
  docker image inspect "$stand_in" >/dev/null 2>&1 || scripts/docker/base_image.sh "$stand_in"
  choose ORCH_BASE_IMAGE "$stand_in"
  choose ORCH_BUILD_NETWORK host
  choose ORCH_PULL_POLICY never
fi
[ ! -d "$cache/libero-assets" ] || choose ORCH_LIBERO_ASSETS "$cache/libero-assets"
