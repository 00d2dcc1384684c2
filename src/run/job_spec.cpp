#include "run/job_spec.h"

#include "base/digest.h"
#include "base/files.h"
#include "expr/json.h"
#include "run/sudo_notice.h"

namespace heddle::run {
namespace {

/// As on GitHub: the run's own ref, a pull request's base, and the default branch.
Strings cache_scopes(const expr::Value& github) {
  Strings scopes = {github["ref"].string()};
  for (const auto& branch : {github["base_ref"], github["event"]["repository"]["default_branch"]}) {
    if (auto ref = "refs/heads/" + branch.string(); !branch.string().empty() && !has(scopes, ref))
      scopes.push_back(std::move(ref));
  }
  return scopes;
}

Strings masks_for(const Project& project, const protocol::JobProgram& program) {
  Strings masks;
  for (const auto& [name, value] : project.variables.secrets) {
    if (!equals_ignoring_case(name, "ACTIONS_STEP_DEBUG") &&
        !equals_ignoring_case(name, "ACTIONS_RUNNER_DEBUG"))
      masks.push_back(value);
  }
  for (const auto& [name, value] : program.contexts["secrets"].object()) {
    if (!project.variables.secrets.contains(name) ||
        lookup(project.variables.secrets, name) != value.string())
      masks.push_back(value.string());
  }
  return masks;
}

protocol::Isolation isolation_for(const Project& project, const plan::Placement& placement) {
  auto isolation = project.isolation;
  isolation.image = placement.image;
  if (placement.unconfined) isolation.kind = protocol::kUnconfined;
  return isolation;
}

}  // namespace

SpecMaker::Made SpecMaker::operator()(const plan::AddJob& job, protocol::JobProgram program) const {
  const auto& request = project.request;
  const auto leg =
      folder_name_for(job.id, cat(program.contexts["github"]["workflow"].string(), '\n',
                                  program.file, '\n', job.id, '\n', expr::to_json(job.matrix)));

  protocol::JobSpec spec;
  spec.token = random_token();
  spec.sources = sources;
  spec.workspace = {cat(project.slots.work_dir, '/', project.repository.key(), '/', leg),
                    request.bind ? project.repository.root : "", request.reuse,
                    cat(cache_directory(), "/tools/", project.repository.key()),
                    project.machine.work_limit};
  spec.env = project.variables.env;
  spec.masks = masks_for(project, program);
  spec.skip_steps = project.settings.steps("skip-steps", program.file, job.written->id);
  spec.skip_steps.insert(spec.skip_steps.end(), request.skip_steps.begin(),
                         request.skip_steps.end());
  spec.local_repositories = project.local_repositories;
  spec.holder = cat(project.repository.facts.name, ", run ",
                    program.contexts["github"]["run_number"].to_string(), ", job ", job.name);
  spec.store = {
      cache_directory() + "/caches", project.machine.cache_limit, project.repository.key(),
      cache_scopes(program.contexts["github"]),
      cat(run_folder, "/artifacts", job.invocation == 0 ? "" : cat('-', job.invocation + 1))};
  spec.slots = project.slots;
  spec.gpus = job.placement.lease;
  spec.gpus.share = request.share_gpu;
  spec.gpus.steps = project.settings.steps("gpu-steps", program.file, job.written->id);
  if (spec.gpus.count > 0) spec.gpus.health_check = project.machine.usable_health_check();
  spec.isolation = isolation_for(project, job.placement);
  spec.downloads = project.downloads;
  spec.disabled_builtins = project.machine.disabled_builtins;
  const bool sandboxed = spec.isolation.kind == protocol::kSandbox &&
                         spec.isolation.image.empty() && !program.container;
  Strings notices = {job.placement.note,
                     sandboxed ? sudo_notice(project, job, spec.skip_steps) : ""};
  std::erase(notices, "");
  spec.program = std::move(program);
  return {std::move(spec), std::move(notices)};
}

}  // namespace heddle::run
