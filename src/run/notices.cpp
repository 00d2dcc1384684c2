#include "run/notices.h"

#include <algorithm>
#include <array>

#include "run/flag_values.h"

namespace heddle::run {
namespace {

std::vector<const workflow::Workflow*> with_called(
    const std::vector<plan::Invocation>& invocations) {
  std::vector<const workflow::Workflow*> all;
  all.reserve(invocations.size());
  for (const auto& invocation : invocations) all.push_back(invocation.workflow.get());
  for (std::size_t next = 0; next < all.size(); ++next) {
    for (const auto& job : all[next]->jobs) {
      if (job.called && std::ranges::find(all, job.called.get()) == all.end())
        all.push_back(job.called.get());
    }
  }
  return all;
}

}  // namespace

Strings unenforced_keys(const std::vector<plan::Invocation>& invocations) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kKeys = {{
      {"concurrency", "is not supported yet: runs and jobs do not wait for or cancel each other"},
      {"environment", "is not supported: there are no approvals, and secrets come from -s"},
      {"permissions",
       "has no effect: heddle makes no GITHUB_TOKEN, and passes one from -s as it is"},
      {"snapshot", "is not supported: no image is made"},
  }};
  Strings notices;
  const auto workflows = with_called(invocations);
  for (const auto& [key, consequence] : kKeys) {
    Strings places;
    for (const auto* workflow : workflows) {
      std::vector<const workflow::Node*> holders = {&workflow->root};
      for (const auto& job : workflow->jobs) holders.push_back(job.node);
      for (const auto* holder : holders) {
        if (const auto* entry = holder->find(key))
          places.push_back(cat(printable(workflow->file()), ':', entry->position.line));
      }
    }
    if (places.empty()) continue;
    notices.push_back(cat(quote(key), " (", places[0],
                          places.size() > 1 ? cat(" and ", places.size() - 1, " more") : "", ") ",
                          consequence));
  }
  return notices;
}

Strings unused_flags(const Project& project, const std::vector<plan::Invocation>& invocations,
                     const report::RunView& view) {
  Strings notices;
  for (const auto& wanted : project.request.skip_steps) {
    Strings names;
    bool found = false;
    for (const auto* workflow : with_called(invocations)) {
      for (const auto& job : workflow->jobs) {
        for (const auto& step : workflow::read_steps(job["steps"])) {
          found |= step.answers_to(wanted);
          names.push_back(step.written_name());
        }
      }
    }
    for (const auto& [number, job] : view.jobs) {
      found |= std::ranges::find(job.left_out, wanted, &protocol::StepLeftOut::matched) !=
               job.left_out.end();
    }
    if (found) continue;
    const auto near = closest(wanted, names);
    notices.push_back(cat("--skip-step ", quote(wanted), " matched no step",
                          near.empty() ? "" : cat("; did you mean ", quote(near), '?')));
  }
  for (const auto& filter : parse_matrix_filter(project.request.matrix)) {
    const auto used = [&](const auto& entry) {
      const report::JobRow& job = entry.second;
      return job.added.matrix.object().find(filter.first) != nullptr ||
             contains(job.added.id, "/") ||
             (job.concluded && job.concluded->reason.starts_with("--matrix"));
    };
    if (std::ranges::none_of(view.jobs, used))
      notices.push_back(cat("--matrix: no job's matrix has the key ", quote(filter.first)));
  }
  return notices;
}

}  // namespace heddle::run
