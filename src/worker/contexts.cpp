#include "worker/contexts.h"

#include "base/files.h"
#include "expr/json.h"
#include "gpu/visibility.h"
#include "worker/gpu_window.h"
#include "worker/hash_files.h"

namespace heddle::worker {
namespace {

using expr::Object;
using expr::Value;
using protocol::Result;

bool asks_for_debug(const Value& contexts) {
  const auto& secret = contexts["secrets"]["ACTIONS_STEP_DEBUG"];
  return equals_ignoring_case(
      (secret.is_null() ? contexts["vars"]["ACTIONS_STEP_DEBUG"] : secret).to_string(), "true");
}

std::string variable_for(std::string_view prefix, std::string_view property) {
  return cat(prefix, ascii_upper(property));
}

}  // namespace

Contexts::Contexts(const protocol::JobSpec& spec, const Workspace& workspace,
                   const JobEffects& effects, const GpuWindow& gpus)
    : spec_(spec),
      effects_(effects),
      gpus_(gpus),
      debug_(asks_for_debug(spec.program.contexts)),
      github_(spec.program.contexts["github"].object()),
      inherited_(inherited_environment()) {
  job_scope_->file = spec.program.file;
  job_scope_->inputs = spec.program.contexts["inputs"];

  const auto event_path = workspace.temp() + "/_github_workflow/event.json";
  make_directories(parent_path(event_path));
  write_file(event_path, expr::to_json(spec.program.contexts["github"]["event"]));
  github_.set("workspace", workspace.path());
  github_.set("event_path", event_path);

  Object runner{{"name", "heddle"},
                {"os", "Linux"},
                {"arch", cpu_architecture()},
                {"environment", "self-hosted"},
                {"temp", workspace.temp()},
                {"tool_cache", spec.workspace.tool_cache},
                {"workspace", parent_path(workspace.path())}};
  if (debug_) runner.set("debug", "1");
  for (const auto& [key, value] : runner) fixed_[variable_for("RUNNER_", key)] = value.to_string();
  runner_ = std::move(runner);
  for (const auto& [key, value] : github_) {
    if (has({"event", "token", "repositoryUrl", "secret_source"}, key)) continue;
    fixed_[variable_for("GITHUB_", key)] = value.to_string();
  }
  fixed_["GITHUB_ACTIONS"] = "true";

  // heddle may itself be running in a step.
  for (const char* name : {"GITHUB_ACTION_PATH", "RUNNER_DEBUG"}) inherited_.erase(name);
  inherited_["CI"] = "true";
  fixed_["HEDDLE_JOB"] = spec.token;
  if (gpus.is_in_charge()) gpu::forget_visibility(inherited_);
  if (gpus.count() > 0) {
    const auto path = workspace.temp() + "/ctest-resources.json";
    write_file(path, gpu::ctest_resources(gpus.count()));
    inherited_["CTEST_RESOURCE_SPEC_FILE"] = path;
  }
}

Value Contexts::github(const StepView& view) const {
  Object github = to_object(view.github, github_);
  if (view.scope != job_scope_) github.set("action_status", name_of(view.scope->status));
  return github;
}

// GPU runners put this variable in the context, and workflows hand it on to their containers.
Value Contexts::env_context(const StepView& view) const {
  auto env = Object::case_sensitive();
  StringMap of_gpus;
  gpus_.equip(of_gpus);
  if (const auto found = of_gpus.find("NVIDIA_VISIBLE_DEVICES");
      found != of_gpus.end() && gpus_.count() > 0)
    env.set(found->first, found->second);
  return to_object(view.env, to_object(effects_.env, std::move(env)));
}

Value Contexts::context(std::string_view name, const StepView& view) const {
  if (name == "github") return github(view);
  if (name == "runner") return runner_;
  if (name == "inputs") return view.scope->inputs;
  if (name == "steps") return Value(std::shared_ptr<const Object>(view.scope->steps));
  if (name == "env") return env_context(view);
  if (name != "job") return spec_.program.contexts[name];
  Object job{{"status", name_of(job_scope_->status)}};
  job.set_all(spec_.program.contexts["job"].object());
  return job;
}

expr::Bindings Contexts::bindings(const StepView& view) const {
  expr::Bindings bindings;
  bindings.context = [this, &view](std::string_view name) { return context(name, view); };
  bindings.call = [this, &view](std::string_view name, const expr::Array& arguments) -> Value {
    if (name == "hashfiles") return hash_files(arguments, github_.find("workspace")->string());
    if (name == "cancelled") return job_scope_->status == Result::cancelled;
    const auto status = (view.follows_job_status ? job_scope_ : view.scope)->status;
    return name == "always" || name == name_of(status);
  };
  return bindings;
}

std::string Contexts::extended_path(const std::string& base) const {
  if (effects_.path.empty()) return base;
  return cat(join(effects_.path, ":"), base.empty() ? "" : ":", base);
}

StringMap Contexts::environment(const StepView& view) const {
  StringMap variables = inherited_;
  overlay(variables, effects_.env);
  overlay(variables, view.env);
  overlay(variables, fixed_);
  gpus_.equip(variables);
  for (const auto& [key, value] : view.github) variables[variable_for("GITHUB_", key)] = value;
  if (!effects_.path.empty()) variables["PATH"] = extended_path(variables["PATH"]);
  return variables;
}

}  // namespace heddle::worker
