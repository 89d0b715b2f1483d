"""Savings at start-up, which are ours to make only in the command's own process."""

import atexit
import gc
import os
import sys
from importlib import import_module
from importlib.util import LazyLoader, find_spec, module_from_spec


def start_quickly() -> None:
    """Before numpy is imported. Together these take a third off a small job."""
    # BLAS's threads would only spin: our products are small, and batches use processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports set off full collections, and exit one more.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def postpone_numpy_tools() -> None:
    """SciPy's import touches every part of numpy. These two are half of its time, and no fit uses them."""
    numpy = import_module("numpy")
    for part in ("f2py", "testing"):
        name = f"numpy.{part}"
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, part, module)
