"""The Swoosh functions that icefall expects of k2, over the kernel in swoosh.cc."""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils import cpp_extension

SHIFTS_AND_OFFSETS = {"l": (4.0, 0.035), "r": (1.0, 0.313261687)}


@functools.cache
def _kernel() -> Any:
    capability = torch.backends.cpu.get_cpu_capability()
    flags = ["-O3", "-march=native", "-fopenmp", f"-DCPU_CAPABILITY={capability}"]
    os.environ["PATH"] += f"{os.pathsep}{sys.prefix}/bin"  # For ninja.
    # Built from its text, not its path, so that checkouts share the build.
    cpp_extension.load_inline(
        f"swoosh_{capability}",
        Path(__file__).with_suffix(".cc").read_text(),
        extra_cflags=[*flags, f"-DCPU_CAPABILITY_{capability}"],
        is_python_module=False,
        no_implicit_headers=True,
    )
    kernel = torch.ops.jebena_peer.swoosh.default
    _check(kernel)
    return kernel


def _check(kernel: Any) -> None:
    """The comparison with Jebena runs outside training, and so never uses the derivative."""
    for shift, offset in SHIFTS_AND_OFFSETS.values():
        x = torch.linspace(-100, 100, 20001)
        value = torch.nn.functional.softplus(x - shift) - 0.08 * x - offset
        expected = [value, torch.sigmoid(x - shift) - 0.08]
        torch.testing.assert_close(kernel(x, shift, offset, True), expected)


Kernel = Callable[[Tensor, float, float], Any]  # Gives the value and the derivative.


def _value(shift: float, offset: float, x: Tensor) -> Tensor:
    return _kernel()(x.float(), shift, offset, False)[0].to(x.dtype)


def _value_and_derivative(x: Tensor, shift: float, offset: float) -> Any:
    return [result.to(x.dtype) for result in _kernel()(x.float(), shift, offset, True)]


class _Swoosh(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, kernel: Kernel, shift: float, offset: float, x: Tensor) -> Tensor:
        value, derivative = kernel(x, shift, offset)
        context.save_for_backward(derivative)
        return value

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, None, Tensor]:
        return None, None, None, context.saved_tensors[0] * gradient


def k2_functions(other: Kernel | None = None) -> dict[str, Callable[[Tensor], Any]]:
    """`other` takes the place of the CPU's kernel."""
    kernel = other or _value_and_derivative
    forms: dict[str, Callable[..., Any]] = {
        "": functools.partial(_Swoosh.apply, kernel),
        "_forward": (lambda shift, offset, x: kernel(x, shift, offset)[0]) if other else _value,
        "_forward_and_deriv": lambda shift, offset, x: kernel(x, shift, offset),
    }
    return {
        f"swoosh_{side}{suffix}": functools.partial(function, *constants)
        for side, constants in SHIFTS_AND_OFFSETS.items()
        for suffix, function in forms.items()
    }
