#pragma once

#include <string>
#include <vector>

#include "config/repository_settings.h"
#include "workflow/model/library.h"

// Whether the entries under `jobs` in .github/heddle.yml fit the repository's workflows.
namespace heddle::lint {

/// The workflows in which the settings may name a job: `known`, those in .github/workflows, and
/// those whose path stands in a key. A file that cannot be read is left out.
[[nodiscard]] std::vector<workflow::WorkflowPtr> workflows_for_settings(
    const config::RepositorySettings& settings, const std::string& root, workflow::Library& library,
    std::vector<workflow::WorkflowPtr> known = {});

/// The entries with a `fail-on` that names no job of `workflows` or of those that they call.
[[nodiscard]] std::vector<const workflow::Entry*> gates_without_job(
    const config::RepositorySettings& settings,
    const std::vector<workflow::WorkflowPtr>& workflows);

/// Reports one of those as an error.
void report_gate_without_job(const workflow::Entry& entry,
                             const std::vector<workflow::WorkflowPtr>& workflows,
                             const workflow::Reporter& reporter);

/// Reports such gates, and warns of other settings for a job or a step that is not there.
void check_job_settings(const config::RepositorySettings& settings,
                        const std::vector<workflow::WorkflowPtr>& workflows,
                        const workflow::Reporter& reporter);

}  // namespace heddle::lint
