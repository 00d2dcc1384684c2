#pragma once

#include <string>
#include <vector>

#include "output/terminal/terminal.h"
#include "workflow/plan/forecast.h"

namespace heddle::output {

/// A command that would run jobs which the user's own does not.
struct Suggestion {
  std::string file;
  /// Their ids; none if the command is for the workflow as a whole.
  Strings jobs;
  std::string command;
};

struct PlanReport {
  std::string event;
  std::string ref;
  std::vector<plan::WorkflowForecast> workflows;
  std::vector<Suggestion> suggestions;

  /// With the graph drawn beside the jobs.
  [[nodiscard]] std::string text(const Palette& paint) const;
  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string mermaid() const;
};

[[nodiscard]] std::string show_suggestions(const std::vector<Suggestion>& suggestions,
                                           const Palette& paint);

/// For each job, the positions of those that it needs: every leg of a matrix, and the last jobs
/// of a called workflow.
[[nodiscard]] std::vector<std::vector<std::size_t>> find_edges(
    const std::vector<plan::JobForecast>& jobs);

}  // namespace heddle::output
