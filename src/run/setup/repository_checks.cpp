#include "run/setup/repository_checks.h"

#include <algorithm>

#include "run/setup/invalid_files.h"
#include "workflow/lint/job_settings.h"

namespace heddle::run {

bool has_unread_call(const std::vector<workflow::WorkflowPtr>& workflows) {
  return std::ranges::any_of(workflow::with_called(workflows), [](const workflow::Workflow* each) {
    return std::ranges::any_of(each->jobs, [](const workflow::Job& job) {
      return job.uses && job.uses->kind == workflow::Reference::Kind::repository && !job.called;
    });
  });
}

void check_gates(const config::RepositorySettings& settings, const std::string& root,
                 const std::vector<workflow::WorkflowPtr>& loaded, workflow::Library& library,
                 workflow::Diagnostics& diagnostics) {
  if (lint::gates_without_job(settings, loaded).empty()) return;
  const auto all = lint::workflows_for_settings(settings, root, library, loaded);
  if (!library.download && has_unread_call(all)) return;
  for (const auto* gate : lint::gates_without_job(settings, all))
    lint::report_gate_without_job(*gate, all, {settings.source(), diagnostics});
}

void check_repository_settings(const std::string& root) {
  workflow::Diagnostics found;
  const auto settings = config::RepositorySettings::load(root, found);
  if (!has_errors(found)) {
    workflow::Diagnostics of_workflows;
    workflow::Library library(root, root, {}, of_workflows);
    library.follows_links = false;
    check_gates(settings, root, {}, library, found);
  }
  std::erase_if(found, [](const auto& each) { return each.severity != workflow::Severity::error; });
  if (!found.empty()) throw InvalidFiles(render(std::move(found)));
}

}  // namespace heddle::run
