"""Has PyTorch's CPU play a GPU. A problem's file calls `install`.

It stands in for what a CPU build of PyTorch lacks (streams, graphs and the profiler's CUDA records),
so that eval/python/judge/cuda.py and timing.py run as they are.

Every operator is a kernel of 2 us. The next starts 1 us later in a graph, and 50 us later outside.
As in some releases, a replay starts with two kernels of its own, and the profiler loses its first
records: one more each time that it is used.
"""

from contextlib import contextmanager
from types import SimpleNamespace

import torch
from kernelite import cuda
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

gpu = SimpleNamespace(gap=50.0, records=[], profiles=0, capturing=None, forbids_waiting=False)


def launch(name, work):
    """Runs `work` as a kernel, and adds it to the graph that is being captured."""
    if gpu.capturing is not None:
        gpu.capturing.append((name, work))
    start = gpu.records[-1].time_range.end + gpu.gap if gpu.records else 0.0
    span = SimpleNamespace(start=start, end=start + 2)
    on_gpu = torch.autograd.DeviceType.CUDA
    gpu.records.append(SimpleNamespace(name=name, time_range=span, device_type=on_gpu))


class Kernels(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls):
        return False

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if func is torch.ops.aten._local_scalar_dense.default:
            if gpu.forbids_waiting:
                raise RuntimeError("called a synchronizing CUDA operation")
            return func(*args)
        result = func(*args, **(kwargs or {}))

        def again():
            for old, new in zip(tree_leaves(result), tree_leaves(func(*args, **(kwargs or {})))):
                old.copy_(new)

        if not func.is_view:
            launch(str(func), again)
        return result


class Graph:
    def replay(self):
        launch("seed", None)
        launch("offset", None)
        gpu.gap = 1.0
        for name, work in self.kernels:
            with _disable_current_modes():
                work()
            launch(name, None)
        gpu.gap = 50.0


@contextmanager
def capture(graph, stream):
    gpu.capturing = graph.kernels = []
    try:
        with Kernels():
            yield
    finally:
        gpu.capturing = None


@contextmanager
def profile(activities):
    assert activities == [torch.profiler.ProfilerActivity.CUDA]
    gpu.records = []
    gpu.profiles += 1
    with Kernels():
        # The profiler promises no order.
        yield SimpleNamespace(events=lambda: gpu.records[gpu.profiles - 1 :][::-1])


def fused(function):
    def run(*tensors):
        with _disable_current_modes():
            result = function(*tensors)
        return result.clone()

    return run


def install(compiler=fused):
    cuda.open_device = lambda name: (torch.device("cpu"), "")
    vars(torch.cuda).update(
        CUDAGraph=Graph,
        Stream=object,
        _sleep=lambda cycles: launch("spin_kernel", lambda: None),
        current_device=lambda: 0,
        current_stream=object,
        get_device_properties=lambda device: SimpleNamespace(L2_cache_size=4096),
        graph=capture,
        set_stream=lambda stream: None,
        set_sync_debug_mode=lambda mode: setattr(gpu, "forbids_waiting", mode == "error"),
        stream=lambda stream: Kernels(),
        synchronize=lambda: None,
    )
    torch.profiler.profile = profile
    torch.compiler.reset = lambda: None
    torch.compile = lambda function, dynamic: compiler(function)
