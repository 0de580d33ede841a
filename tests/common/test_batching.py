import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from orch_common import batching
from orch_common.batching import Batcher
from orch_common.errors import FaultError, UnavailableError
from tests.support import wait_until


class HeldModel:
    """Doubles numbers. Its first pass waits, so that a test decides what the next batch holds."""

    def __init__(self, check=lambda batch: None):
        self.batches, self.check = [], check
        self.running, self.go = threading.Event(), threading.Event()

    def __call__(self, batch):
        if batch == ["first"]:
            self.running.set()
            self.go.wait()
        else:
            self.batches.append(sorted(batch))
            self.check(batch)
        return [2 * item for item in batch]


def ask_together(model, items, size):
    with closing(Batcher(model, size)) as batcher, ThreadPoolExecutor(len(items) + 1) as pool:
        pool.submit(batcher.submit, "first")
        model.running.wait()
        answers = [pool.submit(batcher.submit, item) for item in items]
        wait_until(lambda: len(batcher._waiting) == len(items))
        model.go.set()
    return batcher, answers


@pytest.fixture
def patient(monkeypatch):
    """A batcher that would wait for a straggler for longer than any test may take."""
    monkeypatch.setattr(batching, "_PATIENCE_PER_PASS", 1e12)
    monkeypatch.setattr(batching, "_MAX_PATIENCE_S", 3600)
    model = HeldModel()
    with closing(Batcher(model, 8)) as batcher:
        batcher.submit(0)
        yield batcher, model


def test_requests_that_arrive_during_a_pass_fill_the_next_batches():
    model = HeldModel()
    _, answers = ask_together(model, range(7), size=4)
    assert [answer.result() for answer in answers] == [0, 2, 4, 6, 8, 10, 12]
    assert list(map(len, model.batches)) == [4, 3]


def test_there_is_no_wait_once_every_open_stream_has_asked(patient):
    batcher, model = patient
    for _ in range(3):
        batcher.join()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(batcher.submit, [1, 2, 3])) == [2, 4, 6]
    assert model.batches[1:] == [[1, 2, 3]]


def test_a_stream_that_closes_is_not_waited_for(patient):
    batcher, _ = patient
    batcher.join()
    batcher.join()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(batcher.submit, 1)
        wait_until(lambda: batcher._waiting)
        batcher.leave()
        assert answer.result() == 2


def test_a_silent_stream_does_not_hold_up_the_others():
    with closing(Batcher(HeldModel(), 8)) as batcher:
        batcher.join()
        batcher.join()
        assert [batcher.submit(item) for item in range(3)] == [0, 2, 4]


def test_a_bad_request_fails_alone():
    model = HeldModel(lambda batch: [1 / item for item in batch])
    batcher, answers = ask_together(model, range(8), size=8)
    assert isinstance(answers[0].exception(), ZeroDivisionError)
    assert [answer.result() for answer in answers[1:]] == [2, 4, 6, 8, 10, 12, 14]
    assert batcher.size == 8


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("CUDA out of memory.")])
def test_batches_shrink_after_running_out_of_memory(error):
    def fits(batch):
        if len(batch) > 2:
            raise error

    model = HeldModel(fits)
    batcher, answers = ask_together(model, range(12), size=8)
    assert [answer.result() for answer in answers] == list(range(0, 24, 2))
    assert list(map(len, model.batches)) == [8, 4, *[2] * 6]
    assert batcher.size == 2


def test_a_wrong_number_of_answers_is_an_error():
    with closing(Batcher(lambda batch: [], 4)) as batcher, pytest.raises(FaultError, match="0 ans"):
        batcher.submit(1)


def test_a_model_that_exits_fails_only_that_request():
    with closing(Batcher(HeldModel(lambda batch: batch == [0] and sys.exit(1)), 4)) as batcher:
        with pytest.raises(FaultError, match="SystemExit"):
            batcher.submit(0)
        assert batcher.submit(1) == 2


def test_a_closed_batcher_refuses_instead_of_hanging():
    batcher = Batcher(HeldModel(), 4)
    batcher.close()
    with pytest.raises(UnavailableError):
        batcher.submit(1)
