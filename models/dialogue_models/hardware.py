"""What this machine's processors can do for torch."""

import torch


def has_bfloat16(device: str = "cpu") -> bool:
    """In hardware, where it is about twice as fast as float32. Emulated, it is slower."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return hasattr(torch.cpu, "get_capabilities") and bool(
        torch.cpu.get_capabilities().get("avx512_bf16")
    )
