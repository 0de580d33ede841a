"""Check the paths of our OpenVLA module that run only on a GPU against the plain one.

python benchmarks/openvla_gpu_check.py CHECKPOINT
"""

import sys
import time
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.openvla import OpenVLA, Query, sample_queries

# Growing, shrinking and repeated, so that graphs are dropped, share a pool and are replayed.
SIZES = (1, 2, 1, 8, 3, 32, 1, 5, 17, 8, 32, 3, 1, 17)
SPARE_BYTES = 3 * 2**30


def batch(queries: list[Query], turn: int) -> list[Query]:
    return (queries * 2)[turn : turn + SIZES[turn]]


def check_graphs(model: OpenVLA, queries: list[Query], plain: list[torch.Tensor]) -> None:
    for turn, expected in enumerate(plain):
        start = time.perf_counter()
        logits = model.logits(batch(queries, turn)).cpu()
        seconds, held = time.perf_counter() - start, torch.cuda.memory_reserved() / 1e9
        gap = (logits - expected).abs().max().item()
        print(f"batch {SIZES[turn]:2}: {gap} from plain, {seconds:.2f} s, {held:.1f} GB held")
        if not torch.equal(logits, expected):
            sys.exit("graphs differ from the plain path")


def check_recovery(model: OpenVLA, queries: list[Query], plain: list[torch.Tensor]) -> None:
    torch.cuda.empty_cache()
    ballast = torch.empty(torch.cuda.mem_get_info()[0] - SPARE_BYTES, dtype=torch.uint8, device=0)
    try:
        model.logits(queries * 2)
    except MemoryError:
        print(f"batch {2 * len(queries)} ran out of memory beside {len(ballast) / 1e9:.0f} GB")
    else:
        sys.exit("the batch was meant to run out of memory")
    check_graphs(model, queries, plain[:5])


def main(checkpoint: Path) -> None:
    device, queries = torch.device("cuda"), sample_queries(checkpoint, 32)
    model = OpenVLA(checkpoint, device, torch.bfloat16, cuda_graphs=False)
    plain = [model.logits(batch(queries, turn)).cpu() for turn in range(len(SIZES))]
    check_recovery(model, queries, plain)
    del model
    torch.cuda.empty_cache()
    model = OpenVLA(checkpoint, device, torch.bfloat16, cuda_graphs=True)
    check_graphs(model, queries, plain)
    check_recovery(model, queries, plain)
    del model
    print(f"{torch.cuda.memory_allocated() / 1e9:.2f} GB stay allocated once the model is dropped")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
