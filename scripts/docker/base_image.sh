#!/usr/bin/env bash
# Build the image named $1: a stand-in for python:3.12-slim-bookworm, for a machine that reaches
# Debian's and conda-forge's packages but no image registry. Needs root, debootstrap and micromamba.
set -euo pipefail
root="$(mktemp -d)"
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

micromamba create --quiet --yes --no-pyc --prefix "$root/opt/python" --relocate-prefix /opt/python \
  --channel conda-forge python=3.12 pip &
python_install=$!
mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
printf '%s\n' force-unsafe-io 'path-exclude /usr/share/'{doc,info,locale,man}'/*' \
  >"$root/etc/dpkg/dpkg.cfg.d/slim"
debootstrap --variant=minbase bookworm "$root" >/dev/null
wait "$python_install"

rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* \
  "$root"/usr/share/{doc,info,locale,man}/* "$root"/opt/python/{include,share/{doc,info,man}}
"$root/opt/python/bin/python" -m compileall -q -j 0 -x site-packages -s "$root" -p / \
  "$root/opt/python/lib/python3.12"
# As in the public image, apt keeps no downloads.
echo 'DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb /var/cache/apt/*.bin"; };' \
  >"$root/etc/apt/apt.conf.d/docker-clean"
# Builds must trust whatever this machine trusts, to reach packages through the same proxy.
bundle=/etc/ssl/certs/ca-certificates.crt
install -D -m 644 "${SSL_CERT_FILE:-$bundle}" "$root$bundle"

tar -C "$root" -c . | docker import \
  --change 'ENV PATH=/opt/python/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
  --change "ENV LANG=C.UTF-8 SSL_CERT_FILE=$bundle PIP_CERT=$bundle REQUESTS_CA_BUNDLE=$bundle" \
  --change 'CMD ["python3"]' - "$1" >/dev/null
