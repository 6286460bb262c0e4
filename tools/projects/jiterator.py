"""Tests of the operators that PyTorch compiles at run time, against its CPU's. `tools/nvrtc_clients.py` runs them."""

import pytest  # type: ignore[import-not-found]
import torch  # type: ignore[import-not-found]
from torch.cuda import jiterator  # type: ignore[import-not-found]

UNARY = """airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 digamma entr erfcx erfinv gammaln i0 i0e i1 i1e log_ndtr
modified_bessel_i0 modified_bessel_i1 modified_bessel_k0 modified_bessel_k1 ndtri scaled_modified_bessel_k0
scaled_modified_bessel_k1 sinc spherical_bessel_j0 exp2""".split()
BINARY = """chebyshev_polynomial_t chebyshev_polynomial_u chebyshev_polynomial_v chebyshev_polynomial_w
hermite_polynomial_h hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p
shifted_chebyshev_polynomial_t zeta""".split()
COMPLEX = (
    "abs acos angle asin atan cos cosh exp log log10 log2 neg prod rsqrt sgn sigmoid sin sinh sqrt tan tanh".split()
)

CASES = [(f"special.{name}", 1, dtype) for name in UNARY for dtype in ("float32", "float64")]
CASES += [(f"special.{name}", 2, dtype) for name in BINARY for dtype in ("float32", "float64")]
CASES += [(name, 1, dtype) for name in COMPLEX for dtype in ("complex64", "complex128")]
CASES += [(name, 1, dtype) for name in ("digamma", "i0", "lgamma", "sinc") for dtype in ("float16", "bfloat16")]
CASES += [(name, 2, dtype) for name in ("gcd", "lcm") for dtype in ("uint8", "int32", "int64")]


def operand(dtype: str, number: int) -> torch.Tensor:
    """The second operand of a polynomial is its degree."""
    kind, generator = getattr(torch, dtype), torch.Generator().manual_seed(number)
    if kind.is_complex or kind.is_floating_point and number == 0:
        return (0.05 + 0.9 * torch.rand(37, 24, dtype=kind, generator=generator)).to(kind)
    return torch.randint(2, 9, (37, 24), generator=generator).to(kind)


@pytest.mark.parametrize(("name", "count", "dtype"), CASES)  # type: ignore[misc]
def test_operator(name: str, count: int, dtype: str) -> None:
    function = getattr(torch.special, name[8:]) if name.startswith("special.") else getattr(torch, name)
    operands = [operand(dtype, number) for number in range(count)]
    operands[0] += name == "special.zeta"
    tolerance = {"float64": 1e-8, "complex128": 1e-8, "float32": 2e-4, "complex64": 2e-4}.get(dtype, 2e-2)
    # Strided operands take another kernel.
    for step in (1, 3):
        result = function(*(tensor.cuda()[::step, ::step] for tensor in operands)).cpu()
        expected = function(*(tensor[::step, ::step] for tensor in operands))
        torch.testing.assert_close(result, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int32", "complex64"])  # type: ignore[misc]
def test_own_function(dtype: str) -> None:
    source = "template <class T> void both(T x, T y, T scale, T& sum, T& rest) { sum = x + scale * y; rest = x - y; }"
    both = jiterator._create_multi_output_jit_fn(source, num_outputs=2, scale=2)
    x, y = operand(dtype, 0).cuda(), operand("uint8", 1).cuda()
    torch.testing.assert_close(tuple(both(x, y)), (x + 2 * y, x - y), rtol=2e-2, atol=2e-2)
