# From the repository's root:
#   docker build -f examples/own_policy/Dockerfile -t grab .
#   ORCH_POLICY=grab docker compose up -d
ARG BASE_IMAGE=python:3.12-slim-bookworm
FROM ${BASE_IMAGE}

# Install your model's packages here. Common accepts the versions that they choose.
COPY services/common /tmp/common
RUN pip install --no-cache-dir /tmp/common

RUN useradd --uid 1000 --home-dir /cache orch && install -d --owner orch /cache
ENV ORCH_PROBE_SOCKET=/tmp/probe.sock
HEALTHCHECK --interval=10s --start-period=60m CMD ["python", "-m", "orch_common.probe"]

COPY examples/own_policy/grab.py /app/
USER orch
ENTRYPOINT ["python", "-m", "orch_common", "/app/grab.py:Grab"]
