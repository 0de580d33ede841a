"""The scripted policy's success when the world runs on while it thinks.

Usage: python -m benchmarks.latency_curve
"""

import tempfile
from pathlib import Path

import orch
from orch.present.wording import percent, span

LATENCIES_MS = (0, 50, 100, 200, 400)
SWEEP = {"suite": "libero_object", "first_episode": 25, "episodes": 2}


def main():
    print("| Latency | Success | 95% interval |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for latency_ms in LATENCIES_MS:
            run = Path(folder, str(latency_ms))
            tally = orch.sweep(orch.Progress(), latency=latency_ms / 1e3, out=run, **SWEEP).tally
            score = f"{tally.successes}/{tally.scored}, {percent(tally.rate)}"
            print(f"| {latency_ms} ms | {score} | {span(tally.interval)} |", flush=True)


if __name__ == "__main__":
    main()
