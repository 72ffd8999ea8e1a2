"""The NVIDIA cards that this process may use."""

import os


def count_gpus() -> int:
    import pynvml

    try:
        pynvml.nvmlInit()
        present: int = pynvml.nvmlDeviceGetCount()
        pynvml.nvmlShutdown()
    except pynvml.NVMLError:
        return 0
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return present
    named = [device for device in visible.split(",") if device.strip() not in ("", "-1")]
    return min(present, len(named))
