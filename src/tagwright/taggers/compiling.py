"""Compiling kernels with Numba: once, to a cache, and with a word to the user."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_uncached = set[object]()


def lean_kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, so threads can share the work.

    It may allocate nothing, and so does without reference counts in its inner loops. Numba notices edits only
    in the kernel's own file: after changing a helper in another, delete the `__pycache__` folders.
    """
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        compiled = numba.njit(**options)(function)
        _uncached.add(function)
    # Numba imports its whole compiler, and SciPy, before it reads its cache. A lean kernel needs neither,
    # and starts a quarter of a second sooner without them. Compiling still loads what it needs.
    with suppress(AttributeError):
        compiled._cache.load_overload = compiled._cache._load_overload
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A helper that only lean kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


@cache
def _announce() -> None:
    outlook = (
        "To keep the result, set NUMBA_CACHE_DIR." if _uncached else "This happens once, and takes seconds."
    )
    logging.getLogger("tagwright").warning("Compiling for this machine. %s", outlook)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("tagwright."):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
