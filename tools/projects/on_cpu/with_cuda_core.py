# mypy: disable-error-code="import-not-found, import-untyped, misc"
"""cuda.core compiles a cubin, and launches it directly and in a graph."""

import numpy
from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, ProgramOptions, launch

device = Device()
device.set_current()
stream = device.create_stream()
source = "template <class T> __global__ void add(T* cells) { cells[threadIdx.x] += threadIdx.x; }"
program = Program(source, code_type="c++", options=ProgramOptions(arch=f"sm_{device.arch}"))
kernel = program.compile("cubin", name_expressions=("add<int>",)).get_kernel("add<int>")
pinned, cells = LegacyPinnedMemoryResource().allocate(128), device.allocate(128, stream=stream)
view = numpy.from_dlpack(pinned).view(numpy.int32)
view[:] = 1
cells.copy_from(pinned, stream=stream)
launch(stream, LaunchConfig(grid=1, block=32), kernel, cells)
builder = stream.create_graph_builder().begin_building()
launch(builder, LaunchConfig(grid=1, block=32), kernel, cells)
builder.end_building().complete().launch(stream)
cells.copy_to(pinned, stream=stream)
stream.sync()
assert list(view) == list(range(1, 64, 2))
print("ok")
