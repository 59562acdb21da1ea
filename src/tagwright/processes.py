"""Sharing work that holds the GIL, such as reading many small files, with a second process.

It has its own copy of the libraries and the models, so a third could take a job past 1 GB. It is a plain
subprocess, because `multiprocessing` would run the caller's script again in it.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any

import polars as pl

from tagwright.threads import Item, Result, in_order

_HELPER_IS_GONE = (OSError, EOFError, ValueError, pickle.UnpicklingError)


def in_two_processes(job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`in_order`, with each item going to this process or to its helper, whichever is free."""
    if pl.thread_pool_size() == 1:
        yield from in_order(job, items)
        return
    free = SimpleQueue[Callable[[Item], Result]]()
    free.put(job)

    def enlist(ask: Callable[[Any], Any]) -> None:
        with suppress(*_HELPER_IS_GONE):
            ask(job)
            free.put(partial(delegate, ask))

    def delegate(ask: Callable[[Item], Result], item: Item) -> Result:
        with suppress(*_HELPER_IS_GONE):
            return ask(item)
        # Any error ends the helper. Done again here, the item raises it with its whole traceback.
        return job(item)

    def run(item: Item) -> Result:
        worker = free.get()
        try:
            return worker(item)
        finally:
            free.put(worker)

    helper = _start_helper()
    try:
        Thread(target=enlist, args=[partial(_ask, helper)], daemon=True).start()
        yield from in_order(run, items)
    finally:
        with suppress(OSError), helper:  # its pipe may hold a question that it will never read
            helper.terminate()


def _start_helper() -> subprocess.Popen[bytes]:
    # -P keeps the working folder, which may hold anyone's files, off the import path.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "POLARS_MAX_THREADS": "1"},
    )


def _ask(helper: subprocess.Popen[bytes], question: object) -> Any:
    assert helper.stdin and helper.stdout
    helper.stdin.write(pickle.dumps(question))
    helper.stdin.flush()
    return pickle.load(helper.stdout)


def _serve() -> None:
    """Take a job, and then answer items until the pipe closes, as it does even if the caller is killed."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that a half-written output is removed
    gc.set_threshold(300_000)
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    job, answer = pickle.load(questions), None
    while True:
        answers.write(pickle.dumps(answer))
        answers.flush()
        answer = job(pickle.load(questions))


if __name__ == "__main__":
    _serve()
