"""An offload in C: the OpenCL calls of each of its six steps, its kernel, and the plain loop that they replace.

The pieces that are shown are also the whole of a program, which a test compiles and runs.
"""

import math
from dataclasses import asdict, dataclass
from textwrap import indent

from neatviz.base.errors import InputError
from neatviz.measuring.kernel_sources import kernel_source
from neatviz.ops.work import DeviceKernel
from neatviz.route.route_graph import RouteGraph
from neatviz.teaching.pictures.offload import STEP_NAMES, six_steps
from neatviz.teaching.quantities import format_time


@dataclass(frozen=True)
class _Calling:
    """How the host calls one of the kernels."""

    sizes: tuple[str, ...]  # the names of its arguments after the buffers
    options: str  # for its compiler
    work_items: str  # declares `global` and `local`
    axes: int
    loop: str


_CALLING = {
    "vector_add": _Calling(
        ("count",),
        "NULL",
        "size_t local[] = {256};\nsize_t global[] = {(count + 255) / 256 * 256};",
        1,
        "for (int i = 0; i < count; i++)\n  c[i] = a[i] + b[i];",
    ),
    "matmul": _Calling(
        ("rows", "inner", "columns"),
        '\n  "-DGROUP_X=16 -DGROUP_Y=16 -DWIDTH=4 -DROWS=4 -DDEPTH=16"',
        "size_t local[] = {16, 16};  // makes 64 by 64 values\n"
        "size_t global[] = {(columns + 63) / 64 * 16, (rows + 63) / 64 * 16};",
        2,
        "for (int i = 0; i < rows; i++)\n"
        "  for (int j = 0; j < columns; j++) {\n"
        "    float sum = 0;\n"
        "    for (int k = 0; k < inner; k++)\n"
        "      sum += a[i * inner + k]\n"
        "           * b[k * columns + j];\n"
        "    c[i * columns + j] = sum;\n"
        "  }",
    ),
}


@dataclass(frozen=True)
class HostStep:
    name: str
    time: str
    calls: str


@dataclass(frozen=True)
class Listing:
    steps: tuple[HostStep, ...]
    kernel_file: str
    kernel: str
    loop: str
    program: str  # all of it as one file, which checks the kernel against the loop
    caption: str

    def on_screen(self) -> dict[str, object]:
        """What web/listing.js shows."""
        return {key: value for key, value in asdict(self).items() if key not in ("program", "caption")}


def offload_listing(route: RouteGraph) -> Listing:
    launched = [each for step in route.steps if step.cost.gpu for each in step.operations]
    kernel = launched[0].op.device_kernel(launched[0].input_types) if len(launched) == 1 else None
    if kernel is None or (six := six_steps(route)) is None:
        raise InputError(
            "There is no OpenCL code for what the GPU runs here.",
            "Give it one float32 'vector_add' or 'matmul', with no 'tile'.",
        )
    calling = _CALLING[kernel.name]
    calls = _host_calls(kernel, calling)
    return Listing(
        tuple(map(HostStep, STEP_NAMES, map(format_time, six.times_ms), calls)),
        f"{kernel.name}.cl",
        kernel_source(kernel.name),
        calling.loop,
        _program(kernel, calling, calls),
        "Times are modelled. Checks for errors are left out.",
    )


def _host_calls(kernel: DeviceKernel, calling: _Calling) -> tuple[str, ...]:
    arguments = [*(("cl_mem", name) for name in "ABC"), *(("int", name) for name in calling.sizes)]
    steps = (
        [
            "clGetPlatformIDs(1, &platform, NULL);",
            "clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);",
            "context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);",
            "queue = clCreateCommandQueue(context, device, 0, NULL);",
        ],
        [
            "A = clCreateBuffer(context, CL_MEM_READ_ONLY, a_bytes, NULL, NULL);",
            "B = clCreateBuffer(context, CL_MEM_READ_ONLY, b_bytes, NULL, NULL);",
            "C = clCreateBuffer(context, CL_MEM_WRITE_ONLY, c_bytes, NULL, NULL);",
            "program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);",
            f"clBuildProgram(program, 1, &device, {calling.options}, NULL, NULL);".replace(" \n", "\n"),
            f'kernel = clCreateKernel(program, "{kernel.name}", NULL);',
        ],
        [
            "clEnqueueWriteBuffer(queue, A, CL_TRUE, 0, a_bytes, a, 0, NULL, NULL);",
            "clEnqueueWriteBuffer(queue, B, CL_TRUE, 0, b_bytes, b, 0, NULL, NULL);",
        ],
        [
            *(
                f"clSetKernelArg(kernel, {at}, sizeof({kind}), &{name});"
                for at, (kind, name) in enumerate(arguments)
            ),
            calling.work_items,
            f"clEnqueueNDRangeKernel(queue, kernel, {calling.axes}, NULL, global, local, 0, NULL, NULL);",
        ],
        ["clFinish(queue);  // the host waits while the device runs the kernel"],
        ["clEnqueueReadBuffer(queue, C, CL_TRUE, 0, c_bytes, c, 0, NULL, NULL);"],
    )
    return tuple("\n".join(lines) for lines in steps)


def _program(kernel: DeviceKernel, calling: _Calling, calls: tuple[str, ...]) -> str:
    sizes = ", ".join(f"{name} = {size}" for name, size in zip(calling.sizes, kernel.sizes, strict=True))
    a_bytes, b_bytes, c_bytes = (4 * math.prod(shape) for shape in kernel.shapes)
    steps = "\n\n".join(
        f"// {number}. {name}\n{own}"
        for number, (name, own) in enumerate(zip(STEP_NAMES, calls, strict=True), 1)
    )
    return f"""\
// Build it with `cc THIS_FILE.c -lOpenCL`, and run it in the folder that holds {kernel.name}.cl.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const int {sizes};
static const size_t a_bytes = {a_bytes}, b_bytes = {b_bytes}, c_bytes = {c_bytes};

static void plain(const float *a, const float *b, float *c)
{{
{indent(calling.loop, "  ")}
}}

static void offloaded(const float *a, const float *b, float *c, const char *source)
{{
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel;
  cl_mem A, B, C;

{indent(steps, "  ")}
}}

int main(void)
{{
  static char source[65536];
  FILE *file = fopen("{kernel.name}.cl", "r");
  if (!file || !fread(source, 1, sizeof source - 1, file)) {{
    perror("{kernel.name}.cl");
    return 2;
  }}
  float *a = malloc(a_bytes), *b = malloc(b_bytes), *c = calloc(c_bytes, 1), *wanted = malloc(c_bytes);
  // Small whole numbers add up exactly, in any order.
  for (size_t i = 0; i < a_bytes / sizeof *a; i++) a[i] = 1 + rand() % 8;
  for (size_t i = 0; i < b_bytes / sizeof *b; i++) b[i] = 1 + rand() % 8;
  plain(a, b, wanted);
  offloaded(a, b, c, source);
  size_t wrong = 0;
  for (size_t i = 0; i < c_bytes / sizeof *c; i++) wrong += c[i] != wanted[i];
  printf("%zu of %zu values differ from the plain loop's.\\n", wrong, c_bytes / sizeof *c);
  return wrong != 0;
}}
"""
