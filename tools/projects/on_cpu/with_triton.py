# mypy: disable-error-code="import-not-found, import-untyped, misc"
"""A Triton kernel over CuPy's memory."""

from typing import Any

import cupy
import triton
import triton.language as tl


class Tensor:
    """What Triton asks of an argument."""

    def __init__(self, array: Any) -> None:
        self.dtype, self.data_ptr = tl.float32, lambda: array.data.ptr


@triton.jit
def softmax(out: tl.tensor, rows: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr) -> None:
    at, is_inside = tl.program_id(0) * width + tl.arange(0, BLOCK), tl.arange(0, BLOCK) < width
    powers = tl.exp(tl.load(rows + at, mask=is_inside, other=-float("inf")))
    tl.store(out + at, powers / tl.sum(powers, axis=0), mask=is_inside)


rows = cupy.linspace(0, 3, 300, dtype="f").reshape(3, 100)
out = cupy.empty_like(rows)
softmax[(3,)](Tensor(out), Tensor(rows), 100, BLOCK=128)
assert cupy.allclose(out, cupy.exp(rows) / cupy.exp(rows).sum(axis=1, keepdims=True))
print("ok")
