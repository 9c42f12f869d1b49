"""Times a baseline as eval/device/cuda/steps.c does a kernel: a graph, replayed behind a flush of
the L2, from the first record's start to the last one's end.

That code cannot serve here. PyTorch runs in another process, with a CUDA context and an allocator of
its own, which only its own capture keeps in order; and CUPTI records only the process that it is
loaded in. The samples go to eval/judge/timing/measure.c, like a kernel's.
"""

from collections.abc import Callable
from typing import Any

import torch
from kernelite import cuda, files
from kernelite.call import ScriptCall, entry

ATTEMPTS = 3  # a record may be dropped

# With the CUPTI of CUDA 12.6.2 to 13.0, each use of the profiler loses its first records, and more
# of them as the process ages. So it starts with kernels that nobody needs, as many as it takes.
FILLERS = (0, 16, 128, 1024, 8192)


def _row_major(returned: Any, strided: bool) -> Any:
    """A kernel must write its outputs, so a transposed view is no answer either."""
    if isinstance(returned, dict):
        return {key: _row_major(value, strided) for key, value in returned.items()}
    if isinstance(returned, (tuple, list)):
        return [_row_major(value, strided) for value in returned]
    return returned.contiguous() if isinstance(returned, torch.Tensor) and not strided else returned


def _busy_time(spans: list[cuda.Span]) -> float:
    total, reached = 0.0, spans[0][0]
    for start, end in spans:
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


class _Bench:
    def __init__(self, call: ScriptCall) -> None:
        self.call = call
        self.inputs = [slot.read(copy=True) for slot in call.inputs]
        self.originals: list[tuple[torch.Tensor, torch.Tensor]] = []
        self.versions = [tensor._version for tensor in self.inputs]
        self.warm = call.request["warm_cache"]
        self.flusher = torch.empty(cuda.l2_bytes() // 2, dtype=torch.float32, device=call.device)
        self.function = self.choose_function()
        self.results = self.first_run()
        self.fillers = 0
        cuda.record(self.set_cache)  # starts CUPTI, which must see a graph being made
        self.graph = cuda.capture(self.marked_run)
        self.count = max(len(self.record()) for _ in range(ATTEMPTS))
        call.deliver(self.results)

    def choose_function(self) -> Callable[..., Any]:
        call = self.call
        run = call.bind([slot.name for slot in call.inputs], call.named)
        strided = not all(slot.dense for slot in call.outputs)

        def whole(*tensors: torch.Tensor) -> Any:
            return _row_major(run(*tensors), strided)

        if not call.request["compiled"]:
            return whole
        # Past a few shapes of one function, it would fall back to eager without a word.
        torch.compiler.reset()
        return torch.compile(whole, dynamic=False)

    def first_run(self) -> Any:
        """Runs once, and finds the inputs that a run changes."""
        results = self.run()
        for slot, tensor, version in zip(self.call.inputs, self.inputs, self.versions):
            if slot.access == "inout" or tensor._version != version:
                self.originals.append((tensor, slot.read(copy=True)))
        return results

    def run(self) -> dict[Any, Any]:
        with torch.no_grad(), self.call.on_device():
            results = self.call.results(self.inputs, self.function(*self.inputs))
        unchanged = {
            tensor.untyped_storage().data_ptr()
            for tensor, version in zip(self.inputs, self.versions)
            if tensor._version == version
        }
        for slot in self.call.outputs:
            if self.call.check(slot, results[slot]).untyped_storage().data_ptr() in unchanged:
                results[slot] = results[slot].clone()
        return results

    def marked_run(self) -> dict[Any, Any]:
        """The mark is part of the graph: before 2.7, PyTorch starts a replay with two kernels."""
        cuda.mark()
        return self.run()

    def set_cache(self) -> None:
        if not self.warm:
            # Writing displaces every line, and reading then displaces those dirty ones.
            self.flusher.zero_().sum()

    def launch(self) -> None:
        self.set_cache()
        if self.graph:
            replay, self.results = self.graph
            replay()
        else:
            self.results = self.marked_run()

    def launch_after_fillers(self) -> None:
        spare = self.flusher[0]
        for _ in range(self.fillers):
            spare.fill_(1)
        self.launch()

    def restore(self) -> None:
        for tensor, original in self.originals:
            tensor.copy_(original)

    def record(self) -> list[cuda.Span]:
        for fillers in FILLERS[FILLERS.index(self.fillers) :]:
            self.fillers = fillers
            if self.warm:
                self.launch()
            self.restore()
            if (spans := cuda.record(self.launch_after_fillers)) is not None:
                return spans
        return []

    def sample(self) -> float:
        attempts = (self.record() for _ in range(ATTEMPTS))
        spans = next((spans for spans in attempts if len(spans) == self.count), None)
        if not spans:
            raise files.Refusal("PyTorch's profiler did not record all of its work on the GPU")
        # Without a graph, the gaps between launches are the host's, and are left out.
        return max(end for _, end in spans) - spans[0][0] if self.graph else _busy_time(spans)


_bench: "_Bench | None" = None


@entry
def prepare(call: ScriptCall) -> dict[str, Any]:
    """Leaves what one timed run gives on the call."""
    global _bench
    _bench = None
    try:
        _bench = _Bench(call)
    except files.Refusal:
        raise
    except Exception as error:
        raise files.Refusal(files.describe(error)) from None
    return {"graph": _bench.graph is not None}


def sample(_request: None) -> float:
    assert _bench
    return _bench.sample()


def finish(_request: None) -> None:
    global _bench
    _bench = None
    cuda.give_back_memory()
