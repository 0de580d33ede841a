"""What the two-way call assumes of gRPC's core, against a real server."""

import gc
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import psutil
import pytest

from orch_common.duplex import Duplex, StatusError
from tests.support import wait_until


class Echo:
    """Repeats each message but for these: "fail", and "hold", which waits for the next."""

    def __init__(self):
        self.ended = threading.Event()

    def __call__(self, requests, context):
        context.add_callback(self.ended.set)
        for request in requests:
            if request == b"fail":
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "é, as asked")
            if request != b"hold":
                yield request


@pytest.fixture
def echo():
    return Echo()


@pytest.fixture
def channel(echo):
    methods = {"Echo": grpc.stream_stream_rpc_method_handler(echo)}
    server = grpc.server(
        ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("T", methods)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        yield channel
    server.stop(None).wait()


@pytest.fixture
def call(channel):
    with closing(Duplex(channel, "/T/Echo")) as call:
        yield call


def test_messages_arrive_in_order_and_a_good_end_is_none(call):
    messages = [b"", b"small", bytes(3 << 20)]
    for message in (*messages, None):
        call.send(message)
    assert [call.receive() for _ in range(5)] == [*messages, None, None]


def test_a_question_follows_what_was_sent_before_it(call):
    call.send(bytes(3 << 20))
    assert [len(call.receive(b"second")), call.receive()] == [3 << 20, b"second"]


def test_a_bad_end_raises_its_status_each_time(call):
    for question in (b"fail", None, b"again"):
        with pytest.raises(StatusError) as raised:
            call.receive(question)
        assert raised.value.args == (grpc.StatusCode.INVALID_ARGUMENT, "é, as asked")
        call.send(b"too late")


def test_one_thread_sends_while_another_waits_for_the_answer(call):
    with ThreadPoolExecutor() as threads:
        answer = threads.submit(call.receive)
        for message in [b"hold"] * 200 + [b"now"]:
            call.send(message)
        assert answer.result(30) == b"now"


@pytest.mark.parametrize("whole_channel", [False, True])
def test_cancelling_wakes_the_waiting_thread_and_tells_the_server(
    call, channel, echo, whole_channel
):
    call.send(b"open")
    call.receive()
    threading.Timer(0.05, channel.close if whole_channel else call.cancel).start()
    with pytest.raises(StatusError) as raised:
        call.receive()
    assert raised.value.args[0] == grpc.StatusCode.CANCELLED
    assert echo.ended.wait(30)


def test_ctrl_c_ends_a_wait_and_the_call(call, echo):
    call.send(b"open")
    call.receive()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            call.receive()
    finally:
        signal.signal(signal.SIGALRM, before)
    call.close()
    assert echo.ended.wait(30)
    with pytest.raises(StatusError):
        call.receive()


def test_closed_calls_leave_nothing_behind(channel):
    descriptors = None
    for _ in range(50):
        with closing(Duplex(channel, "/T/Echo")) as call:
            call.send(b"unread")
        descriptors = descriptors or psutil.Process().num_fds()
    del call
    wait_until(lambda: not [x for x in gc.get_objects() if type(x).__name__ == "_CallState"], 30)
    assert psutil.Process().num_fds() <= descriptors + 2
