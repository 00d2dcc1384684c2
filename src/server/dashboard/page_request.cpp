#include "server/dashboard/page_request.h"

#include <algorithm>
#include <limits>

#include "history/index.h"
#include "output/export/markup.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::dashboard {

const server::RepositoryRow& PageRequest::repository() const {
  const auto name = cat(lookup(named, "owner"), '/', lookup(named, "name"));
  Strings served;
  for (const auto& each : overview.repositories) {
    if (equals_ignoring_case(each.name, name)) return each;
    served.push_back(each.name);
  }
  throw server::NotFound(cat("the repository ", quote(name), " is not served here",
                             served.empty() ? "" : "; ", suggest(name, served, "served")));
}

const server::TaskRow& PageRequest::task() const {
  if (!found_task) throw server::NotFound("there is no event " + quote(lookup(named, "event")));
  return *found_task;
}

int PageRequest::number(std::string_view name) const {
  const auto given = lookup(named, name);
  const auto value = parse_unsigned(given).value_or(0);
  if (value == 0 || value > std::numeric_limits<int>::max())
    throw server::NotFound(cat("there is no ", name, ' ', quote(given)));
  return static_cast<int>(value);
}

std::string PageRequest::run_folder() const {
  const auto& served = repository();
  const int run = number("run");
  auto folder = cat(served.runs_folder, '/', run);
  if (!exists(folder + "/journal.jsonl")) {
    throw server::NotFound(
        cat(served.name, " has no run ", run, "; old runs are removed by age and by size"));
  }
  return folder;
}

const server::TaskRow* PageRequest::task_in_queue() const {
  const auto found = std::ranges::find_if(overview.queue, [&](const server::TaskRow& row) {
    return row.task.repository == repository().name && row.outcome.run == number("run");
  });
  return found == overview.queue.end() ? nullptr : &*found;
}

std::size_t PageRequest::count_in_query(std::string_view name, std::size_t otherwise) const {
  const auto given = http_request.query.find(name);
  if (given == http_request.query.end()) return otherwise;
  const auto count = parse_unsigned(given->second);
  if (!count) throw Malformed(cat(name, " must be a whole number, not ", quote(given->second)));
  return *count;
}

http::Response json_answer(const expr::Value& value, int status) {
  const auto text = output::valid_text(expr::to_pretty_json(value) + '\n');
  return {status, {{"Content-Type", "application/json"}}, text};
}

http::Response redirect_to(const std::string& path) {
  return {303, {{"Location", path}}};
}

history::RunView load_run(const std::string& folder) {
  auto view = history::RunView::load(folder);
  if (view.started.run == 0) throw server::NotFound("that run has not begun");
  if (view.unfinished != history::Status::running) return view;
  const double time = std::max(wall_time(), view.start_time + view.seconds);
  view.seconds = time - view.start_time;
  for (auto& [number, job] : view.jobs) {
    if (!job.lease || !job.held || job.held->is_over) continue;
    job.held->end = time;
    job.gpu_seconds = (time - job.held->begin) * static_cast<double>(job.lease->gpus.size());
  }
  for (auto& instance : view.instances) {
    if (!instance.ended) instance.seconds = time - instance.start_time;
  }
  return view;
}

std::optional<history::RunView> try_to_load_run(const std::string& folder) {
  try {
    return load_run(folder);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<history::RunEntry> runs_asked_for(const PageRequest& request) {
  constexpr std::size_t kUsual = 50;
  constexpr std::size_t kMost = 500;
  const auto limit = request.count_in_query("limit", kUsual);
  if (limit == 0 || limit > kMost) throw Malformed(cat("limit must be from 1 to ", kMost));
  const auto before = request.count_in_query("before", std::numeric_limits<std::size_t>::max());
  return history::Index(request.repository().runs_folder).runs(limit, [&](const auto& run) {
    return static_cast<std::size_t>(run.run) < before;
  });
}

}  // namespace heddle::dashboard
