#pragma once

#include <string>
#include <vector>

#include "config/serve_settings.h"
#include "server/state/mirror.h"
#include "server/state/server_api.h"
#include "workflow/model/workflow.h"

namespace heddle::server {

/// The workflows of one commit that the settings list.
struct Catalog {
  struct Entry {
    workflow::WorkflowPtr workflow;
    /// The workflow's first error, or empty if it can run.
    std::string fault;
  };
  std::vector<Entry> entries;
  /// Why the file with the repository's settings cannot be read; empty if it can, or is absent.
  std::string settings_fault;

  /// Exports the commit's workflows and settings into `folder`, and reads them. Throws `Error`.
  [[nodiscard]] static Catalog read(const ServedMirror& mirror, const std::string& commit,
                                    const std::string& folder,
                                    const config::ServedRepository& repository);

  /// Describes the workflows that a served event can start, and those that have an error.
  [[nodiscard]] std::vector<WorkflowRow> rows(const config::ServedRepository& repository) const;
  /// Returns a sentence for each thing that will not work as the owner may expect.
  [[nodiscard]] Strings warnings(const config::ServedRepository& repository) const;
};

}  // namespace heddle::server
