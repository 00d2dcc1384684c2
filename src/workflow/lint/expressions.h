#pragma once

#include <functional>

#include "workflow/expr/syntax.h"
#include "workflow/model/node.h"

namespace heddle::lint {

/// Visits each expression in `node` and its descendants, together with the scalar that contains the
/// expression. `key` is the node's own key. Malformed expressions are skipped, since the schema
/// reports them.
void for_each_expression(
    const workflow::Node& node, std::string_view key,
    const std::function<void(const workflow::Node&, const expr::Expression&)>& visit);

/// Returns {"steps", "a", "outputs"} for `steps.a.outputs`, with "*" for a wildcard or a computed
/// key. Returns an empty list if `expression` is not a chain of accessors on a context.
[[nodiscard]] Strings access_path(const expr::Expression& expression);

/// Visits each whole chain of accessors in `expression`.
void for_each_access(
    const expr::Expression& expression,
    const std::function<void(const Strings& path, const expr::Expression&)>& visit);

}  // namespace heddle::lint
