#!/usr/bin/env python3
"""Prints how long twenty different operations of CuPy take from an empty cache, without its import and start."""

import os
import tempfile
import time
from collections.abc import Callable

with tempfile.TemporaryDirectory() as cache:
    os.environ["CUPY_CACHE_DIR"] = os.environ["CUDA_CACHE_PATH"] = cache
    import cupy  # type: ignore[import-not-found]

    x = cupy.asarray([[(row * 7 + column * 3) % 11 + 0.5 for column in range(64)] for row in range(48)])
    operations: list[Callable[[], cupy.ndarray]] = [
        lambda: x + x,
        lambda: x * 2.5,
        lambda: cupy.exp(x),
        lambda: cupy.sin(x),
        lambda: x**0.3,
        lambda: x.astype("float16"),
        lambda: x > 3,
        lambda: cupy.where(x > 3, x, 0),
        lambda: cupy.clip(x, 1, 5),
        lambda: x.T.copy(),
        lambda: cupy.arange(100),
        lambda: x[cupy.asarray([3, 1])],
        lambda: cupy.concatenate([x, x], axis=1),
        lambda: cupy.abs(x * 1j),
        lambda: x.sum(axis=0),
        lambda: x.max(axis=1),
        lambda: x.argmin(axis=0),
        lambda: x.var(axis=1),
        lambda: x.cumsum(axis=1),
        lambda: cupy.nonzero(x > 9)[0],
    ]
    start = time.perf_counter()
    results = [operation().get() for operation in operations]
    print(f"{time.perf_counter() - start:.2f} s, checksum {sum(float(result.sum()) for result in results):.6g}")
