#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/base/text.h"

// Reads a container's `options` as an engine's `run` would, in every spelling.
namespace heddle::isolation {

struct ContainerOption {
  /// The long one, without its dashes; empty for a word that is no option.
  std::string name;
  std::optional<std::string> value;
  std::string as_written;

  /// `--name` or `--name=value`: one word, which cannot take the next for its value.
  [[nodiscard]] std::string as_one_word() const;
  /// Whether it gives a container nothing of its host, whoever asks.
  [[nodiscard]] bool is_harmless() const;
  /// The plain form of a request for GPUs, which `narrow_options` replaces; empty for any other.
  [[nodiscard]] std::string gpu_request() const;
};

/// The engine never sees these words, only what is made of them. So a wrong guess about an unknown
/// option can lose a harmless one, and no more.
[[nodiscard]] std::vector<ContainerOption> read_options(const Strings& given);

/// Whether `text` has only letters, digits and the characters of `others`.
[[nodiscard]] bool consists_of(std::string_view text, std::string_view others);

}  // namespace heddle::isolation
