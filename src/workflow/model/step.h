#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workflow/model/node.h"

namespace heddle::workflow {

/// The value of a `uses` key, of a step or a job.
struct Reference {
  enum class Kind : std::uint8_t { local, repository, docker };

  Kind kind = Kind::local;
  /// "owner/name", or a Docker image.
  std::string repository;
  /// The path inside the repository or the workspace; empty for its root.
  std::string path;
  std::string ref;

  [[nodiscard]] static std::optional<Reference> parse(std::string_view text);
  /// Returns "owner/name@ref", the owner and name in lower case: the key of `--local-repository`.
  [[nodiscard]] std::string repository_key() const;
};

/// A step of a job or a composite action. It points into the tree that it was read from.
struct Step {
  const Node* node = nullptr;
  /// The step's `id`, or the one that GitHub makes up: `__run`, `__run_2`, `__actions_checkout`.
  std::string id;
  bool has_own_id = false;
  std::optional<Reference> uses;

  [[nodiscard]] const Node& operator[](std::string_view key) const { return (*node)[key]; }
  /// Returns the step's name with its expressions unevaluated, or else "Run" and what it runs.
  [[nodiscard]] std::string written_name() const;
  /// Returns whether `name` is this step's written name, its id or the action that it uses, with or
  /// without the ref.
  [[nodiscard]] bool answers_to(std::string_view name) const;
};

[[nodiscard]] std::vector<Step> read_steps(const Node& steps);

/// Reports what the schema cannot see: ids that are malformed or taken, and malformed `uses`.
void check_steps(const Node& steps, const Reporter& reporter);
void check_id(std::string_view id, Position position, const Reporter& reporter);

}  // namespace heddle::workflow
