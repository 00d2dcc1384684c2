#pragma once

#include <string>

#include "server/dashboard/page_request.h"

// Reads the form that starts a workflow, when a browser sends it back.
namespace heddle::dashboard {

struct DispatchRequest {
  std::string workflow;
  /// The branch or tag, or empty for the default branch.
  std::string ref;
  StringMap inputs;
};

/// Throws `InvalidInput` if the form's branch or tag does not exist, or has other inputs than the
/// form showed.
[[nodiscard]] DispatchRequest request_in_form(const PageRequest& request);

/// Returns the page of forms again, with what was typed into the form that was sent.
[[nodiscard]] http::Response refused_dispatch_page(const PageRequest& request,
                                                   std::string_view cause);

}  // namespace heddle::dashboard
