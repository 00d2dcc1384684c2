#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/base/text.h"

// What heddle knows about the names of GPUs.
namespace heddle::gpu {

/// The runs of letters and digits, in lower case.
[[nodiscard]] Strings name_words(std::string_view name);
/// `prefix`, then at least `digits` digits, then anything.
[[nodiscard]] bool is_numbered(std::string_view word, std::string_view prefix, std::size_t digits);

struct Model {
  std::string_view vendor;
  /// Empty if the name does not tell.
  std::string_view arch;
  /// The name stands for every model of that architecture, as "mi300" does.
  bool is_series = false;
};

/// `word` is in lower case and without spaces.
[[nodiscard]] std::optional<Model> find_model(std::string_view word);
/// The model that a product name, such as "NVIDIA RTX A6000", mentions.
[[nodiscard]] std::optional<Model> find_model_in(std::string_view product);
/// Whether `word` names that product. "l4" is no L40S, and "4090" no RTX 4090 Ti.
[[nodiscard]] bool is_model(std::string_view product, std::string_view word);

/// "sm_90" for "sm90a" or "9.0", "gfx120?" for "gfx120X"; empty if `text` is no architecture.
[[nodiscard]] std::string arch_name(std::string_view text);
/// The architectures of "hopper" and its like; empty for any other word.
[[nodiscard]] std::string_view nvidia_generation(std::string_view word);
[[nodiscard]] std::string_view vendor_of_arch(std::string_view arch);

struct InstanceType {
  std::string_view model;
  std::size_t gpus = 1;
};
/// An EC2 instance type, such as "g5" and "12xlarge". `size` may be anything.
[[nodiscard]] std::optional<InstanceType> find_instance_type(std::string_view family,
                                                             std::string_view size);

/// KFD gives no product name, only the PCI device id. Empty if unknown.
[[nodiscard]] std::string amd_product(std::uint64_t device_id);
[[nodiscard]] bool is_amd_apu(std::string_view arch);

}  // namespace heddle::gpu
