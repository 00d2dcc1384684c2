#include "run/coordinator/job_spec.h"

#include "run/advice/sudo_notice.h"
#include "run/setup/named_secrets.h"
#include "run/sources/repository_key.h"
#include "storage/caches.h"
#include "support/os/credentials.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::run {
namespace {

/// As on GitHub: the run's own ref, a pull request's base, and the default branch. An untrusted job
/// only reads those, whatever its ref: a pull request that has been merged has its base's.
Strings cache_scopes(const expr::Value& github, bool untrusted) {
  Strings scopes = {github["ref"].string()};
  if (untrusted) scopes.insert(scopes.begin(), cat(storage::kUntrustedScope, scopes[0]));
  for (const auto& branch : {github["base_ref"], github["event"]["repository"]["default_branch"]}) {
    if (auto ref = "refs/heads/" + branch.string(); !branch.string().empty() && !has(scopes, ref))
      scopes.push_back(std::move(ref));
  }
  return scopes;
}

/// A job could come across any secret of the run, as in a file or an artifact. The remote proxy
/// keeps from another host those that the job does not bring there anyway
/// (remote/withheld_secrets.h).
Strings masks_for(const Project& project, const protocol::JobSpec& spec) {
  Strings masks;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!is_debug_switch(name) && !has(masks, value)) masks.push_back(value);
  };
  for (const auto& [name, value] : spec.program.contexts["secrets"].object())
    add(name, value.string());
  for (const auto& [name, value] : project.variables.secrets) add(name, value);
  for (const auto& password : proxy_passwords()) add("", password);
  return masks;
}

protocol::IsolationSpec isolation_for(const Project& project, const plan::Placement& placement) {
  auto isolation = project.isolation;
  isolation.image = placement.image;
  if (placement.unconfined) isolation.kind = protocol::kUnconfined;
  return isolation;
}

bool is_sandboxed(const protocol::JobSpec& spec, const protocol::HostProfile& profile) {
  const auto& kind = spec.isolation.kind.empty() ? profile.isolation : spec.isolation.kind;
  return (kind.empty() || kind == protocol::kSandbox) && spec.isolation.image.empty() &&
         !spec.program.container;
}

}  // namespace

Strings SpecMaker::setting(std::string_view name, const plan::AddJob& job) const {
  auto values = project.settings.of_job(name, job.workflow->file(), job.written->id);
  for (const auto& caller : job.callers) {
    for (auto& value : project.settings.of_job(name, caller.workflow->file(), caller.job->id)) {
      if (!has(values, value)) values.push_back(std::move(value));
    }
  }
  return values;
}

Strings SpecMaker::gpu_steps(const plan::AddJob& job) const {
  // Outside those steps the job would have the devices of GPUs that others hold.
  return revisit || project.isolation.untrusted ? Strings() : setting("gpu-steps", job);
}

std::string SpecMaker::artifacts_folder(std::size_t invocation) const {
  return cat(run_folder, "/artifacts", invocation == 0 ? "" : cat('-', invocation + 1));
}

std::string SpecMaker::holder(const plan::AddJob& job, const protocol::JobProgram& program) const {
  return cat(project.repository.facts.name, ", run ",
             program.contexts["github"]["run_number"].to_string(), ", job ", job.name);
}

SpecMaker::Made SpecMaker::make(const plan::AddJob& job, protocol::JobProgram program,
                                const hosts::Host& host, const plan::Placement& placement) const {
  const auto& request = project.request;
  const bool is_local = host.kind == hosts::Host::Kind::local;
  const auto key = project.repository.key();
  const bool untrusted = project.isolation.untrusted;
  const auto& github = program.contexts["github"];
  auto leg = folder_name_for(job.id, cat(github["workflow"].string(), '\n', program.file, '\n',
                                         job.id, '\n', expr::to_json(job.matrix)));
  // No name from `folder_name_for` has a dot.
  if (untrusted) leg = "untrusted." + folder_name_for(job.id, cat(leg, github["ref"].string()));

  protocol::JobSpec spec;
  spec.token = random_token();
  spec.owner = owner;
  spec.sources = sources;
  const auto own = sources::folders_of_worktree(project.repository.root, key);
  spec.workspace = {own.workspace_prefix + leg,
                    request.bind && is_local ? project.repository.root : "", request.reuse,
                    own.tool_cache};
  spec.env = project.variables.env;
  spec.skip_steps = setting("skip-steps", job);
  spec.skip_steps.insert(spec.skip_steps.end(), request.skip_steps.begin(),
                         request.skip_steps.end());
  for (const auto& [name, folder] : project.local_repositories)
    spec.local_repositories[name] = is_local ? folder : "";
  spec.holder = holder(job, program);
  spec.store = {"",     0, key, cache_scopes(github, untrusted), artifacts_folder(job.invocation),
                job.job};
  spec.slots.run = run_token;
  spec.slots.run_slots = request.concurrent_jobs;
  spec.gpus = placement.lease;
  spec.gpus.share = request.share_gpu;
  spec.gpus.steps = gpu_steps(job);
  spec.isolation = isolation_for(project, placement);
  spec.downloads = project.downloads;
  spec.disabled_builtins = project.machine.disabled_builtins;
  spec.reads_results = !request.no_results && !revisit;
  spec.result_globs = setting("results", job);
  spec.gates_tests = spec.reads_results && has(setting("fail-on", job), "test");
  spec.shell.idle_seconds = request.pause_seconds;
  if (revisit) {
    spec.shell.revisit = revisit->surroundings;
    spec.workspace.kept = revisit->workspace;
  }
  spec.program = std::move(program);
  keep_named_secrets(spec.program);
  spec.masks = masks_for(project, spec);

  auto notices = is_local ? project.local_host.settle(spec) : Strings();
  notices.push_back(placement.note);
  if (is_sandboxed(spec, host.settings.profile) && !revisit && !untrusted)
    notices.push_back(sudo_notice(project, job, spec.skip_steps));
  if (request.bind && !is_local)
    notices.emplace_back("--bind does not reach another host: this job has a workspace of its own");
  if (host.kind == hosts::Host::Kind::slurm && placement.gpus > 0 && !spec.gpus.steps.empty())
    notices.emplace_back(
        "gpu-steps has no effect under Slurm: the allocation has its GPUs throughout");
  if (untrusted && placement.gpus > 0 && !setting("gpu-steps", job).empty())
    notices.emplace_back("gpu-steps has no effect on an untrusted job: it has its GPUs throughout");
  std::erase(notices, "");
  return {std::move(spec), std::move(notices)};
}

hosts::ProxyRequest SpecMaker::assign(const plan::AddJob& job, const protocol::JobSpec& spec,
                                      const hosts::Host& host) const {
  const auto& github = spec.program.contexts["github"];
  hosts::ProxyRequest proxy_request{
      host.settings.access,
      {std::string(hosts::kRunJob), host.settings.profile, host.settings.access.timeout},
      {sources, project.downloads, project.local_repositories, project.isolation.secret_files,
       github["server_url"].string(), github["token"].string(), spec.store.artifacts, job.job,
       project.isolation.untrusted}};
  proxy_request.job_id = job.id;
  proxy_request.is_rented = host.is_rented;
  proxy_request.owner = owner;
  return proxy_request;
}

}  // namespace heddle::run
