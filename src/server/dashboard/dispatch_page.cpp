#include <algorithm>

#include "server/dashboard/dispatch_form.h"
#include "server/dashboard/routes.h"

namespace heddle::dashboard {
namespace {

using Workflows = std::vector<server::WorkflowRow>;

bool can_be_dispatched(const server::WorkflowRow& workflow) {
  return has(workflow.events, "workflow_dispatch") && workflow.fault.empty();
}

/// One for each workflow that `at_ref` can dispatch. Another that the default branch can dispatch
/// keeps its form, so that a mistyped ref can be corrected there.
std::vector<DispatchForm> forms_of(const server::RepositoryRow& repository, const std::string& ref,
                                   const Workflows& at_ref, const std::string& fault_of_ref) {
  std::vector<DispatchForm> forms;
  for (const auto& workflow : at_ref) {
    if (can_be_dispatched(workflow)) forms.push_back({repository, workflow, ref});
  }
  for (const auto& workflow : repository.workflows) {
    const auto there = std::ranges::find(at_ref, workflow.file, &server::WorkflowRow::file);
    if (!can_be_dispatched(workflow) || (there != at_ref.end() && can_be_dispatched(*there)))
      continue;
    auto caution = there == at_ref.end() ? fault_of_ref : there->fault;
    if (caution.empty()) caution = cat("at ", quote(ref), " this workflow cannot be dispatched");
    forms.push_back({repository, workflow, ref, std::move(caution)});
  }
  return forms;
}

/// `sent` has the fields of the form that was refused, if that was one of this repository.
Markup dispatch_cards(const PageRequest& request, const server::RepositoryRow& repository,
                      const std::string& ref, const StringMap& sent) {
  Workflows at_ref;
  std::string fault_of_ref;
  try {
    // The form that was sent has just been compared with the default branch's newest commit.
    at_ref = ref.empty() && sent.empty() ? repository.workflows
                                         : request.workflows_at(repository.name, ref);
  } catch (const Error& error) {
    fault_of_ref = error.what();
  }
  auto forms = forms_of(repository, ref, at_ref, fault_of_ref);
  if (forms.empty()) {
    if (!fault_of_ref.empty()) return faults_html("error", {fault_of_ref});
    return vacancy_html(repository.default_branch.empty()
                            ? fill("The repository has not been fetched yet.")
                            : fill("No served workflow has <code>on: workflow_dispatch</code>."));
  }
  Markup cards;
  for (auto& form : forms) {
    if (lookup(sent, "workflow") == form.workflow.file) form.sent = sent;
    cards.add(R"(<details class="card job"{}><summary><span class="what"><b>{}</b> )"
              "<small>{}</small></span></summary><div>{}</div></details>",
              !form.sent.empty() || forms.size() == 1 ? " open" : "", brief(form.workflow.name),
              brief(form.workflow.file), dispatch_form_html(request, form));
  }
  return cards;
}

/// Only the forms of the repository `chosen` are for `ref`. The only repository needs no choosing.
http::Response forms_page(const PageRequest& request, const std::string& chosen,
                          const std::string& ref, const Strings& refusals) {
  auto body = fill("{}{}", heading_html("Dispatch", "Start a workflow by hand"),
                   faults_html("refused", refusals));
  const auto sent = refusals.empty() ? StringMap() : http::parse_form(request.http_request.body);
  for (const auto& repository : request.overview.repositories) {
    const bool is_chosen =
        request.overview.repositories.size() == 1 || equals_ignoring_case(chosen, repository.name);
    body +=
        section_html(repository.name, repository.name,
                     is_chosen ? dispatch_cards(request, repository, std::string(trim(ref)), sent)
                               : dispatch_cards(request, repository, "", {}));
  }
  return page_answer(request, {.title = "Dispatch",
                               .tab = "/dispatch",
                               .body = body,
                               .status = refusals.empty() ? 200 : 422});
}

}  // namespace

http::Response dispatch_page(const PageRequest& request) {
  const auto& query = request.http_request.query;
  return forms_page(request, lookup(query, "repository"), lookup(query, "ref"), {});
}

http::Response refused_dispatch_page(const PageRequest& request, std::string_view cause) {
  return forms_page(request, request.repository().name,
                    lookup(http::parse_form(request.http_request.body), "ref"),
                    {std::string(cause)});
}

}  // namespace heddle::dashboard
