#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/base/text.h"

// Knowledge about the names of GPU models, architectures and cloud instance types.
namespace heddle::gpu {

/// Splits `name` into its runs of letters and digits, in lower case.
[[nodiscard]] Strings name_words(std::string_view name);
/// Returns whether `word` begins with `prefix` followed by at least `digits` digits.
[[nodiscard]] bool is_numbered(std::string_view word, std::string_view prefix, std::size_t digits);

struct Model {
  std::string_view vendor;
  /// The architecture; empty if the model's name does not imply one.
  std::string_view arch;
  /// Whether the name stands for every model of that architecture, as "mi300" does.
  bool is_series = false;
};

/// Looks up a model by its name. `word` must be in lower case and without spaces.
[[nodiscard]] std::optional<Model> find_model(std::string_view word);
/// Finds the model that a product name, such as "NVIDIA RTX A6000", mentions.
[[nodiscard]] std::optional<Model> find_model_in(std::string_view product);
/// Returns whether the model name `word` matches the product name `product`. "l4" does not match an
/// L40S, and "4090" does not match an RTX 4090 Ti.
[[nodiscard]] bool is_model(std::string_view product, std::string_view word);

/// Normalizes an architecture: "sm90a" and "9.0" become "sm_90", and "gfx120X" becomes "gfx120?".
/// Returns an empty string if `text` is not an architecture.
[[nodiscard]] std::string arch_name(std::string_view text);
/// Returns the architecture pattern of an NVIDIA generation such as "hopper", or an empty string
/// for any other word.
[[nodiscard]] std::string_view nvidia_generation(std::string_view word);
[[nodiscard]] std::string_view vendor_of_arch(std::string_view arch);

struct InstanceType {
  std::string_view model;
  std::size_t gpus = 1;
};
/// Looks up the GPUs of an EC2 instance type, such as the family "g5" with the size "12xlarge".
/// `size` may be any word, because a label need not give a size.
[[nodiscard]] std::optional<InstanceType> find_instance_type(std::string_view family,
                                                             std::string_view size);

/// Returns the product name for a PCI device id, or an empty string if the id is unknown. KFD
/// reports only the id.
[[nodiscard]] std::string amd_product(std::uint64_t device_id);
[[nodiscard]] bool is_amd_apu(std::string_view arch);

}  // namespace heddle::gpu
