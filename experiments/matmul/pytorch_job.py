"""The gpuqsim test job in PyTorch: matrix products and a tiny language model.

Both are checked against float64 on the CPU. It prints one line of JSON.
"""

from __future__ import annotations

import time

LAUNCHED: float = time.time()  # before the slow imports, which are start-up

import argparse
import copy
import json
import math
import signal
import sys

try:
    import torch
    from torch import Tensor, nn
except ImportError as missing:
    sys.exit(f"{sys.executable} has no PyTorch ({missing}); install it, or use another Python")

TOLERANCE: float = 5e-4
TF32_ERROR: float = 5e-3
VOCABULARY: int = 256
WIDTH: int = 64
CONTEXT: int = 32


class Stopped(Exception):
    """The job was told to end."""


class TinyModel(nn.Module):
    """Two causal transformer layers with random weights."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.randn(CONTEXT, 1, WIDTH))
        self.layers = nn.ModuleList(nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, 0.0) for _ in range(2))
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, text: Tensor) -> Tensor:
        state = self.tokens(text) + self.positions
        future = torch.ones(CONTEXT, CONTEXT, dtype=torch.bool, device=text.device).triu(1)
        for layer in self.layers:
            state = layer(state, src_mask=future)
        return self.head(state)


def distance(got: Tensor, want: Tensor) -> float:
    """Return the worst difference relative to a typical entry, as a finite number."""
    worst = ((got.cpu().double() - want).abs().max() / want.square().mean().sqrt()).item()
    return worst if math.isfinite(worst) else 1e38


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--size", type=int, default=4096, help="order of the matrices")
    parser.add_argument("--repeat", type=int, default=1, help="number of products")
    parser.add_argument("--hold", type=float, default=0.0, help="seconds to keep the device afterwards")
    parser.add_argument("--threads", type=int, default=0, help="CPU threads; 0 is all")
    parser.add_argument("--announce", action="store_true", help="also print a line when the work starts")
    flags = parser.parse_args()
    if flags.size < 1 or flags.repeat < 1 or flags.threads < 0 or not 0 <= flags.hold < math.inf:
        parser.error("--size and --repeat must be 1 or more, --hold and --threads 0 or more")
    return flags


def choose_backend(wanted: str, report: dict[str, object]) -> str:
    if wanted == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    reason = "PyTorch finds no GPU" if torch.version.cuda else "this PyTorch was built without CUDA"
    if wanted == "cuda":
        sys.exit(f"the cuda back end is not available: {reason}")
    report["note"] = f"took the cpu back end: {reason}"
    return "cpu"


def stop(_signal: int, _frame: object) -> None:
    raise Stopped


@torch.no_grad()
def main() -> int:
    flags = parse_flags()
    report: dict[str, object] = {"launched": LAUNCHED, "size": flags.size, "repeat": flags.repeat}
    backend = choose_backend(flags.backend, report)
    on_gpu = backend == "cuda"
    if flags.threads:
        torch.set_num_threads(flags.threads)
    device = torch.cuda.get_device_name() if on_gpu else f"CPU, {torch.get_num_threads()} threads"
    report.update(backend=backend, device=f"{device}, PyTorch {torch.__version__}", gflops=0.0, error=0.0)
    torch.backends.cuda.matmul.allow_tf32 = False  # it rounds more than the check allows

    torch.manual_seed(1)
    a, b = (2 * torch.rand(flags.size, flags.size) - 1 for _ in range(2))
    rows = torch.linspace(0, flags.size - 1, 8).long()
    model, text = TinyModel().eval(), torch.randint(VOCABULARY, (CONTEXT, 1))
    want_rows, want_logits = a[rows].double() @ b.double(), copy.deepcopy(model).double()(text)
    a, b, model, text = a.to(backend), b.to(backend), model.to(backend), text.to(backend)
    product = torch.zeros_like(a)
    if on_gpu:
        (a @ b).sum().item()  # loading the kernels is start-up
    model(text).sum().item()  # so is the model's first call

    start = time.time()
    report.update(start=start, outcome="running")
    try:
        signal.signal(signal.SIGTERM, stop)
        signal.signal(signal.SIGINT, stop)
        if flags.announce:
            print(json.dumps(report), flush=True)
        for _ in range(flags.repeat):
            torch.mm(a, b, out=product)
            if on_gpu:
                torch.cuda.synchronize()
        report["gflops"] = 2 * flags.size**3 * flags.repeat / max(time.time() - start, 1e-9) / 1e9
        error = max(distance(product[rows], want_rows), distance(model(text), want_logits))
        report.update(error=error, outcome="succeeded" if error <= TOLERANCE else "failed")
        if error <= TOLERANCE:
            time.sleep(flags.hold)
        else:
            print(f"the result is wrong: it is off the float64 reference by {error:.2g}", file=sys.stderr)
            if on_gpu and error < TF32_ERROR:
                print("that is the rounding of TF32, which NVIDIA_TF32_OVERRIDE=0 switches off", file=sys.stderr)
    except Stopped:
        report["outcome"] = "cancelled"
    report["end"] = time.time()
    print(json.dumps(report), flush=True)
    return 0 if report["outcome"] == "succeeded" else 1


if __name__ == "__main__":
    sys.exit(main())
