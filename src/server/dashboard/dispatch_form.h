#pragma once

#include <string>

#include "server/dashboard/page.h"

// The form that starts one workflow: how it is written, and how it is read when it comes back.
namespace heddle::dashboard {

struct DispatchOrder {
  std::string workflow;
  /// Empty for the default branch.
  std::string ref;
  StringMap inputs;
};

struct DispatchForm {
  const server::RepositoryRow& repository;
  /// As `ref` has it, unless there is a `caution`.
  const server::WorkflowRow& workflow;
  std::string ref;
  /// Why `ref` cannot run the workflow; may be empty.
  std::string caution;
  /// The fields as they came, if this form was sent and refused; otherwise empty.
  StringMap sent;
};

[[nodiscard]] Markup dispatch_form_html(const PageRequest& request, const DispatchForm& form);

/// Throws `InvalidInput` if the form's branch or tag does not exist, or has other inputs than the
/// form showed.
[[nodiscard]] DispatchOrder order_in_form(const PageRequest& request);

/// The page of forms again, with what was typed into the one that was sent.
[[nodiscard]] http::Response refused_dispatch_page(const PageRequest& request,
                                                   std::string_view cause);

}  // namespace heddle::dashboard
