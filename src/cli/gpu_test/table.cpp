#include "cli/gpu_test/table.h"

#include <algorithm>

#include "hosts/doctor/checkup.h"
#include "output/terminal/table.h"
#include "protocol/codec.h"
#include "support/os/environment.h"
#include "workflow/expr/json.h"

namespace heddle::gpu_test {
namespace {

std::string describe_machine(const Table& table) {
  Strings parts = {"heddle " HEDDLE_VERSION,
                   cat(hosts::describe_system(), ", ", cpu_architecture())};
  for (const auto& [vendor, found] :
       {std::pair("NVIDIA", &table.inventory.nvidia), {"AMD", &table.inventory.amd}}) {
    if (!found->driver.empty()) parts.push_back(cat(vendor, " driver ", found->driver));
  }
  if (!table.engines.empty()) parts.push_back(join(table.engines, " and "));
  return printable(join(parts, "; "));
}

Strings problems_of_machine(const Table& table) {
  const auto& inventory = table.inventory;
  Strings problems;
  if (table.was_interrupted) problems.emplace_back("the test was interrupted");
  for (const auto& problem : inventory.problems())
    problems.push_back(printable(cat(problem.what, "; ", problem.remedy)));
  if (problems.empty() && inventory.gpus.empty())
    problems.emplace_back("there is no GPU to test; \"heddle doctor\" says what it looked for");
  return problems;
}

}  // namespace

bool Table::has_passed() const {
  return problems_of_machine(*this).empty() &&
         std::ranges::all_of(trials, &std::string::empty, &Trial::problem);
}

std::string Table::text() const {
  std::vector<Strings> rows = {words("GPU Isolation Result Answer Visible Memory")};
  auto problems = problems_of_machine(*this);
  for (const auto& trial : trials) {
    const auto& gpu = trial.gpu;
    const auto number =
        std::ranges::find(inventory.gpus, gpu.id, &gpu::Gpu::id) - inventory.gpus.begin();
    rows.push_back({printable(join(words(cat(number, ' ', gpu.model, ' ', gpu.arch), " |"), " ")),
                    std::string(name_of(trial.isolation)), trial.problem.empty() ? "ok" : "FAILED",
                    trial.answer, trial.visible, trial.memory});
    if (!trial.problem.empty())
      problems.push_back(cat("GPU ", number, ", ", name_of(trial.isolation), ": ", trial.problem));
    for (const auto& warning : trial.warnings)
      problems.push_back(
          cat("warning for GPU ", number, ", ", name_of(trial.isolation), ": ", warning));
  }
  if (!inventory.hidden.empty()) {
    problems.push_back(printable(
        cat(join(inventory.filters, " and "), " hides ", count_of(inventory.hidden.size(), "GPU"),
            ", so the numbers above count only ", join(protocol::ids_of(inventory.gpus)))));
  }
  auto out = describe_machine(*this) + "\n\n";
  if (!trials.empty()) out += output::markdown_table(rows) + '\n';
  for (const auto& problem : problems) out += cat("- ", problem, '\n');
  if (trials.empty()) return out;
  return cat(out, problems.empty() ? "" : "\n", std::ranges::count(trials, "", &Trial::problem),
             " of ", count_of(trials.size(), "trial"), " passed.\n");
}

std::string Table::json() const {
  expr::Array rows;
  for (const auto& trial : trials) {
    rows.emplace_back(expr::Object{{"gpu", trial.gpu.id},
                                   {"model", trial.gpu.model},
                                   {"place", name_of(trial.isolation)},
                                   {"passed", trial.problem.empty()},
                                   {"answer", trial.answer},
                                   {"visible", expr::or_null(trial.visible)},
                                   {"memory", expr::or_null(trial.memory)},
                                   {"problem", expr::or_null(trial.problem)},
                                   {"warnings", protocol::encode(trial.warnings)}});
  }
  return expr::to_pretty_json(
             expr::Object{{"passed", has_passed()},
                          {"machine", describe_machine(*this)},
                          {"engines", protocol::encode(engines)},
                          {"problems", protocol::encode(problems_of_machine(*this))},
                          {"trials", std::move(rows)}}) +
         '\n';
}

}  // namespace heddle::gpu_test
