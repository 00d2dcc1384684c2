"""Prints what a build needs to know of this Python's PyTorch, as JSON with CMake's lists."""

import json
from pathlib import Path

import torch
from torch.utils import cpp_extension

root = Path(torch.__file__).parent
include = root / "include"
# conda's PyTorch links to its headers, and has pybind11 only beside the real ones.
includes = [include, include / "torch/csrc/api/include", (include / "torch").resolve().parent]
backend = "HIP" if torch.version.hip else "CUDA" if torch.version.cuda else ""
names = ["c10", "torch", "torch_cpu", "torch_python"]
if backend:
    names += [f"c10_{backend.lower()}", f"torch_{backend.lower()}"]

facts = {
    "version": str(torch.__version__),
    "backend": backend,
    "includes": ";".join(map(str, includes)),
    "libraries": ";".join(str(root / "lib" / f"lib{name}.so") for name in names),
    "abi": f"_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
    "CUDA_flags": ";".join(cpp_extension.COMMON_NVCC_FLAGS),
    "HIP_flags": ";".join(cpp_extension.COMMON_HIP_FLAGS + cpp_extension.COMMON_HIPCC_FLAGS),
}
print(json.dumps(facts))
