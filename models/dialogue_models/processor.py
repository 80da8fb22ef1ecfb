"""What this machine's processor can do for torch."""

import torch


def has_bfloat16() -> bool:
    """With these instructions bfloat16 is about twice as fast as float32; without, it is slower."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
