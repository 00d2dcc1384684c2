#pragma once

#include <string>
#include <vector>

#include "output/terminal/terminal.h"
#include "workflow/plan/forecast.h"

namespace heddle::output {

/// A command that would run jobs which the user's own does not.
struct Suggestion {
  std::string file;
  /// The ids of those jobs, or none if the command is for the workflow as a whole.
  Strings jobs;
  std::string command;
};

struct PlanReport {
  std::string event;
  std::string ref;
  std::vector<plan::WorkflowForecast> workflows;
  std::vector<Suggestion> suggestions;

  /// Returns the plan with its graph drawn beside the jobs.
  [[nodiscard]] std::string text(const Palette& paint) const;
  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string mermaid() const;
};

[[nodiscard]] std::string show_suggestions(const std::vector<Suggestion>& suggestions,
                                           const Palette& paint);

}  // namespace heddle::output
