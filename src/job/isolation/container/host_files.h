#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/isolation_spec.h"

namespace heddle::isolation {

/// Holds the paths that a workflow names for its containers to what the sandbox would show.
class HostFiles {
 public:
  /// `open` are the owner's mounts and the job's own folders; later ones lie over earlier ones.
  HostFiles(const protocol::IsolationSpec& isolation, std::vector<protocol::Mount> open);

  struct Access {
    /// With its links resolved.
    std::string path;
    bool read_only = true;
    /// What lies below `path` and has to be made read-only by itself, or be covered.
    Strings read_only_parts;
    Strings hidden_parts;
  };

  /// Nothing if this machine has no such file. Throws `Error`, which begins with `subject`, for one
  /// that the job must not have.
  [[nodiscard]] std::optional<Access> check(const std::string& path,
                                            std::string_view subject) const;
  /// For a volume that this machine lacks: makes the folder, as an engine would, if the job may
  /// write there. Throws `Error` if it would be hidden.
  void prepare_missing(const std::string& path, std::string_view subject) const;

 private:
  /// Empty if a job may read `path`, although no mount opens it.
  [[nodiscard]] std::string objection_to(const std::string& path) const;

  std::vector<protocol::Mount> open_;
  Strings hidden_;
  Strings secret_files_;
  Strings system_files_;
};

}  // namespace heddle::isolation
