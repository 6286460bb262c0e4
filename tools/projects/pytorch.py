#!/usr/bin/env python3
"""Builds extensions through torch.utils.cpp_extension, and holds them against torch's own operators on a GPU.

PYTORCH_NVCC=warpcc pytorch.py                    an extension with AT_DISPATCH and a device lambda
PYTORCH_NVCC=warpcc pytorch.py FLASH_ATTN_SOURCE  FlashAttention 2, forward and backward, for head size 64
"""

import os
import sys
from pathlib import Path

import torch  # type: ignore[import-not-found]
from torch.utils.cpp_extension import load  # type: ignore[import-not-found]

CUDA_FLAGS = ["-O3", "--expt-extended-lambda"]


def check_swish() -> None:
    extension = load("swish", [str(Path(__file__).with_name("swish.cu"))], extra_cuda_cflags=CUDA_FLAGS)
    for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
        values = torch.randn(301, 77, device="cuda", dtype=dtype)
        for view in (values, values.t(), values[::2, 1:]):
            torch.testing.assert_close(extension.swish(view, 1.0), torch.nn.functional.silu(view))


def check_flash_attention(source: Path) -> None:
    folder = source / "csrc/flash_attn"
    kernels = [folder / f"src/flash_{way}_hdim64_fp16_sm80.cu" for way in ("fwd", "bwd")]
    half_flags = [f"-U__CUDA_NO_{name}__" for name in ("HALF_OPERATORS", "HALF_CONVERSIONS", "HALF2_OPERATORS")]
    # The other head sizes are not built, so their symbols must stay unbound.
    sys.setdlopenflags(os.RTLD_LAZY)
    extension = load(
        "flash_attention",
        [str(path) for path in (folder / "flash_api.cpp", *kernels)],
        extra_cuda_cflags=[*CUDA_FLAGS, *half_flags, "-U__CUDA_NO_BFLOAT16_CONVERSIONS__", "--use_fast_math"],
        extra_include_paths=[str(path) for path in (folder, folder / "src", source / "csrc/cutlass/include")],
        extra_ldflags=["-Wl,-z,lazy"],
    )
    for length in (512, 333):
        q, k, v, gradient = (torch.randn(16, length, 16, 64, device="cuda", dtype=torch.float16) for _ in range(4))
        options = (None, 0.0, 0.125, False, -1, -1, 0.0, False, None)
        out, sums, _, state = extension.fwd(q, k, v, None, *options)
        got = [out, *extension.bwd(gradient, q, k, v, out, sums, None, None, None, *options, state)[:3]]
        inputs = [tensor.float().transpose(1, 2).requires_grad_() for tensor in (q, k, v)]
        attention = torch.nn.functional.scaled_dot_product_attention(*inputs)
        expected = [attention, *torch.autograd.grad(attention, inputs, gradient.float().transpose(1, 2))]
        for ours, theirs in zip(got, expected, strict=True):
            torch.testing.assert_close(ours.float(), theirs.transpose(1, 2), atol=3e-3, rtol=1e-2)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        check_flash_attention(Path(sys.argv[1]))
    else:
        check_swish()
    print("ok")
