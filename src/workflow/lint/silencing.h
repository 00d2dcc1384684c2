#pragma once

#include "config/repository_settings.h"
#include "workflow/model/diagnostics.h"

namespace heddle::lint {

/// Drops the warnings that a comment in their file, or `check.ignore` in `settings`, silences.
/// Errors always stay.
///
/// `# heddle: ignore[RULE, ...]` covers its own line, or the next one if it stands alone, and all
/// that is indented under that line. `# heddle: ignore-file[RULE, ...]` covers the file.
void drop_silenced(workflow::Diagnostics& diagnostics, const config::RepositorySettings& settings);

/// Warns about each `# heddle: ignore` comment that names no rule or an unknown rule.
void check_silencing_comments(const workflow::Reporter& reporter);
/// Warns if there is no rule called `name`.
void check_rule_name(const std::string& name, workflow::Position position,
                     const workflow::Reporter& reporter);

}  // namespace heddle::lint
