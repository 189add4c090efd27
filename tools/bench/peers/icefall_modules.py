"""Imports modules from the checkout in $ICEFALL, without the packages that its recipes need."""

import importlib
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import swoosh
import torch
from torch import Tensor


def _padding_mask(lengths: Tensor) -> Tensor:
    return torch.arange(int(lengths.max())) >= lengths[:, None]


def _stand_in(name: str, **members: Any) -> None:
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)


def stand_in_for_packages(device: str, k2_functions: dict[str, Any]) -> None:
    """For the modules that are loaded from now on."""
    _stand_in("k2", **k2_functions)
    _stand_in("lhotse.utils", fix_random_seed=torch.manual_seed)
    _stand_in(
        "icefall.utils",
        torch_autocast=lambda enabled: torch.autocast(device, enabled=enabled),
        is_jit_tracing=torch.jit.is_tracing,
        make_pad_mask=_padding_mask,
        subsequent_chunk_mask=None,  # Only streaming uses it.
    )


stand_in_for_packages("cpu", swoosh.k2_functions())


def load(recipe: str, name: str) -> Any:
    """Recipes have modules of the same name, so a process can have only one recipe's of each."""
    sys.path.insert(0, str(Path(os.environ["ICEFALL"], "egs/librispeech/ASR", recipe)))
    try:
        return importlib.import_module(name)
    finally:
        del sys.path[0]
