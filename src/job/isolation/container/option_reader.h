#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/base/text.h"

// Reads a container's `options` as an engine's `run` would, in every spelling.
namespace heddle::isolation {

struct ContainerOption {
  /// The long name, without its dashes. It is empty for a word that is no option.
  std::string name;
  std::optional<std::string> value;
  std::string as_written;

  /// Returns `--name` or `--name=value`: one word, which cannot take the next for its value.
  [[nodiscard]] std::string as_one_word() const;
  /// Returns whether the option gives a container nothing of its host, whoever asks.
  [[nodiscard]] bool is_harmless() const;
  /// Returns the plain form of a request for GPUs, which `narrow_options` replaces, or an empty
  /// string for any other option.
  [[nodiscard]] std::string gpu_request() const;
};

/// A volume from `volumes`, `--volume` or `--mount`.
struct VolumeRequest {
  /// An absolute path of the host, a volume's name, or empty for an anonymous volume.
  std::string source;
  std::string target;
  bool read_only = false;
};

/// What a container gets of the options that its workflow asks for.
struct AdmittedOptions {
  /// Each is one whole option, `--flag` or `--flag=value`, so none can take the next for its value.
  Strings options;
  /// The host's files that a trusted job names. The caller has yet to check them.
  std::vector<VolumeRequest> volumes;
  Strings env_files;
  /// Warnings for the user about what was left out.
  Strings notes;
};

/// The engine never sees the `given` words, only options that are rebuilt from them. So a wrong
/// guess about an unknown option can lose a harmless option, and no more.
[[nodiscard]] std::vector<ContainerOption> read_options(const Strings& given);

/// Returns whether `text` has only letters, digits and the characters of `others`.
[[nodiscard]] bool consists_of(std::string_view text, std::string_view others);

}  // namespace heddle::isolation
