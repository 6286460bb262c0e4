# mypy: disable-error-code="import-not-found, import-untyped, misc"
"""A Numba-CUDA kernel with shared memory and an atomic, in a stream."""

from typing import Any

import numpy
from numba import cuda, float32


@cuda.jit
def total(values: Any, out: Any) -> None:
    staged = cuda.shared.array(64, float32)
    staged[cuda.threadIdx.x] = values[cuda.grid(1)]
    cuda.syncthreads()
    cuda.atomic.add(out, 0, staged[63 - cuda.threadIdx.x])


stream = cuda.stream()
out = cuda.to_device(numpy.zeros(1, "f"), stream)
total[4, 64, stream](cuda.to_device(numpy.arange(256, dtype="f"), stream), out)
stream.synchronize()
assert out.copy_to_host()[0] == 255 * 128
print("ok")
