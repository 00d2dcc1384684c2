"""Prints what a build needs to know of this Python's PyTorch, as JSON with CMake's lists."""

import json
import re
from pathlib import Path

import torch
from torch.utils import cpp_extension

root = Path(torch.__file__).parent
# conda's PyTorch keeps its headers in the environment. If the package only links to those headers,
# pybind11 is found only next to the real ones.
includes = [*map(Path, cpp_extension.include_paths()), (root / "include/torch").resolve().parent]
backend = "HIP" if torch.version.hip else "CUDA" if torch.version.cuda else ""
names = ["c10", "torch", "torch_cpu", "torch_python"]
if backend:
    names += [f"c10_{backend.lower()}", f"torch_{backend.lower()}"]
# torch/all.h refuses a C++ standard that is too old, as in `#if __cplusplus < 202002L`.
headers = [folder / "torch/all.h" for folder in includes]
guards = "".join(header.read_text("utf-8") for header in headers if header.is_file())
standards = re.findall(r"__cplusplus < 20(\d\d)", guards)

facts = {
    "version": str(torch.__version__),
    "backend": backend,
    "standard": max(["17", *standards]),
    "includes": ";".join(map(str, includes)),
    "libraries": ";".join(str(root / "lib" / f"lib{name}.so") for name in names),
    "abi": f"_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
    "CUDA_flags": ";".join(cpp_extension.COMMON_NVCC_FLAGS),
    "HIP_flags": ";".join(cpp_extension.COMMON_HIP_FLAGS + cpp_extension.COMMON_HIPCC_FLAGS),
}
print(json.dumps(facts))
