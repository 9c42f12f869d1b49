"""All that is asked of PyTorch's CUDA side."""

import functools
import os
from collections.abc import Callable
from typing import Any

import torch

KEPT_BYTES = 256 << 20

Span = tuple[float, float]  # in microseconds

# CUPTI can crash if it is set up again while a graph exists.
os.environ.update(TEARDOWN_CUPTI="0", DISABLE_CUPTI_LAZY_REINIT="1")


@functools.cache
def open_device(name: str) -> tuple[torch.device, str]:
    """That device; or else the CPU, and the reason."""
    if name == "cpu":
        return torch.device(name), ""
    try:
        torch.cuda.set_device(name)
        torch.ones(1, device=name).add_(1).item()  # a build may have no code for this GPU
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        return torch.device("cpu"), reason if torch.version.cuda else "it was built without CUDA"
    return torch.device(name), ""


def give_back_memory() -> None:
    """The runner allocates on the same GPU."""
    if torch.cuda.is_initialized() and torch.cuda.memory_reserved() > KEPT_BYTES:
        torch.cuda.empty_cache()


def l2_bytes() -> int:
    return torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size


def mark() -> None:
    """Launches a kernel that touches no memory, and that `record` knows by its name."""
    torch.cuda._sleep(1)


def record(work: Callable[[], Any]) -> "list[Span] | None":
    """CUPTI's activity records of the kernels, copies and clears that `work` starts after its
    `mark`, the earliest first. None if there is no record of the mark."""
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        work()
        torch.cuda.synchronize()
    records = sorted(
        (event.time_range.start, event.time_range.end, "spin_kernel" in event.name)
        for event in profile.events()
        if event.device_type == torch.autograd.DeviceType.CUDA
        and not getattr(event, "is_user_annotation", False)
    )
    first = next((i + 1 for i, (_, _, is_mark) in enumerate(records) if is_mark), None)
    return None if first is None else [(start, end) for start, end, _ in records[first:]]


def capture(work: Callable[[], Any]) -> "tuple[Callable[[], None], Any] | None":
    """What replays `work` as a graph, and where that leaves its result. None if it waits for the
    GPU, which no graph can."""
    usual, side = torch.cuda.current_stream(), torch.cuda.Stream()
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    try:
        # Libraries set up their workspaces for each stream, and a failed capture can leave debris.
        with torch.cuda.stream(side):
            work()
            torch.cuda.set_sync_debug_mode("error")
            try:
                work()
            finally:
                torch.cuda.set_sync_debug_mode("default")
        with torch.cuda.graph(graph, stream=side):
            result = work()
    except RuntimeError:
        return None
    finally:
        torch.cuda.set_stream(usual)
        torch.cuda.synchronize()
    return graph.replay, result
