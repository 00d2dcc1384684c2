#!/usr/bin/env python3
"""Stands in for nvidia-container-runtime-hook, which Docker runs for a container with --gpus.

Like the real one, it reads the container's state on its input and the GPUs from the container's
NVIDIA_VISIBLE_DEVICES, and adds their device files and the driver's. GPU-a is /dev/nvidia0, and so on.
"""

import json
import os
import sys
from pathlib import Path


def main() -> None:
    state = json.load(sys.stdin)
    config = json.loads(Path(state["bundle"], "config.json").read_text())
    variables = dict(entry.split("=", 1) for entry in config["process"]["env"])
    wanted = variables.get("NVIDIA_VISIBLE_DEVICES", "void")
    if wanted in ("", "void"):
        return
    names = ["nvidiactl", "nvidia-uvm"]
    for gpu in wanted.split(","):
        if gpu not in ("GPU-a", "GPU-b"):
            sys.exit(f"nvidia-container-cli: device error: {gpu}: unknown device")
        names.append(f"nvidia{ord(gpu[-1]) - ord('a')}")
    os.umask(0)
    for name in names:
        original = os.stat(f"/dev/{name}")
        inside = f"/proc/{state['pid']}/root{config['root']['path']}/dev/{name}"
        os.mknod(inside, original.st_mode, original.st_rdev)
        os.chown(inside, original.st_uid, original.st_gid)


if __name__ == "__main__":
    main()
