// The kernel as a Python function of tensors. Nothing here is particular to CUDA or HIP, and these
// few headers compile much faster than <torch/extension.h>.

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <torch/csrc/utils/pybind.h>

#include "mul_mat/mul_mat.h"

namespace {

/// PyTorch calls AMD's GPUs "cuda" too.
std::string device_type() {
  return device::backend() == "CPU" ? "cpu" : "cuda";
}

/// The kernel must run in order with the work that made its operands.
device::StreamHandle current_stream(const at::Device& where) {
  if (where.is_cpu()) return nullptr;
  const auto stream = pybind11::module_::import("torch.cuda").attr("current_stream")();
  return PyLong_AsVoidPtr(stream.attr("cuda_stream").ptr());
}

void check_operands(const at::Tensor& weights, const at::Tensor& inputs) {
  if (weights.scalar_type() != at::kHalf || inputs.scalar_type() != at::kHalf)
    throw pybind11::type_error("both tensors must be float16");
  if (weights.dim() != 2 || inputs.dim() != 2 || weights.size(1) != inputs.size(1)) {
    throw pybind11::value_error(c10::str("the shapes must be (m, k) and (n, k), not ",
                                         weights.sizes(), " and ", inputs.sizes()));
  }
  if (weights.device() != inputs.device() ||
      weights.device().type() != at::Device(device_type()).type())
    throw pybind11::value_error("both tensors must be on one device of the type " + device_type());
}

at::Tensor multiply(const at::Tensor& weights, const at::Tensor& inputs) {
  check_operands(weights, inputs);
  const c10::DeviceGuard guard(weights.device());
  const auto dense_weights = weights.contiguous();
  const auto dense_inputs = inputs.contiguous();
  auto outputs = at::empty({inputs.size(0), weights.size(0)}, weights.options().dtype(at::kFloat));
  const Shape shape{static_cast<std::size_t>(weights.size(0)),
                    static_cast<std::size_t>(inputs.size(0)),
                    static_cast<std::size_t>(weights.size(1))};
  mul_mat(static_cast<const Half*>(dense_weights.data_ptr()),
          static_cast<const Half*>(dense_inputs.data_ptr()), outputs.data_ptr<float>(), shape,
          current_stream(weights.device()));
  return outputs;
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.attr("backend") = device::backend();
  module.attr("device_type") = device_type();
  module.def("mul_mat", multiply, "inputs @ weights.T, from float16 to float32",
             pybind11::arg("weights"), pybind11::arg("inputs"));
}
