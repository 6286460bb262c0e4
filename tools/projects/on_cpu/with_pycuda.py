# mypy: disable-error-code="import-not-found, import-untyped, misc"
"""PyCUDA compiles a kernel with the nvcc on PATH, and uses its own arrays."""

import numpy
import pycuda.autoinit  # noqa: F401
from pycuda import compiler, driver, gpuarray

module = compiler.SourceModule("__global__ void scale(float* cells, float by) { cells[threadIdx.x] *= by; }")
cells = numpy.arange(32, dtype="f")
module.get_function("scale")(driver.InOut(cells), numpy.float32(2), block=(32, 1, 1))
assert (gpuarray.to_gpu(cells) + 1).get()[31] == 63
print("ok")
