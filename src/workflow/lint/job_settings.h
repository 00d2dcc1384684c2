#pragma once

#include <string>
#include <vector>

#include "config/repository_settings.h"
#include "workflow/model/library.h"

// Checks that the entries under `jobs` in .github/heddle.yml match the repository's workflows.
namespace heddle::lint {

/// Returns the workflows in which the settings may name a job: `known`, the files in
/// .github/workflows, and the files named in `FILE:ID` keys. Unreadable files are left out.
[[nodiscard]] std::vector<workflow::WorkflowPtr> workflows_for_settings(
    const config::RepositorySettings& settings, const std::string& root, workflow::Library& library,
    std::vector<workflow::WorkflowPtr> known = {});

/// Returns the entries that set `fail-on` but match no job in `workflows` or in the workflows that
/// they call.
[[nodiscard]] std::vector<const workflow::Entry*> gates_without_job(
    const config::RepositorySettings& settings,
    const std::vector<workflow::WorkflowPtr>& workflows);

/// Reports an entry from `gates_without_job` as an error.
void report_gate_without_job(const workflow::Entry& entry,
                             const std::vector<workflow::WorkflowPtr>& workflows,
                             const workflow::Reporter& reporter);

/// Reports the entries from `gates_without_job`, and warns about other settings that name a missing
/// job or step.
void check_job_settings(const config::RepositorySettings& settings,
                        const std::vector<workflow::WorkflowPtr>& workflows,
                        const workflow::Reporter& reporter);

}  // namespace heddle::lint
