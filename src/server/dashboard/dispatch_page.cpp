#include "server/dashboard/dispatch_page.h"

#include <algorithm>

#include "server/dashboard/page.h"
#include "server/dashboard/routes.h"
#include "support/base/digest.h"
#include "support/os/files.h"
#include "workflow/plan/event.h"

namespace heddle::dashboard {
namespace {

/// The names of the fields for a workflow's inputs start with this prefix.
constexpr std::string_view kInputPrefix = "input.";
/// The field that tells which inputs the form showed.
constexpr std::string_view kShownInputs = "shown-inputs";

struct DispatchForm {
  const server::RepositoryRow& repository;
  /// The workflow as `ref` has it, or as the default branch has it if there is a `caution`.
  const server::WorkflowRow& workflow;
  std::string ref;
  /// Why `ref` cannot run the workflow; may be empty.
  std::string caution;
  /// The fields as they came, if this form was sent and refused; otherwise empty.
  StringMap sent;
};

std::string digest_of_inputs(const server::WorkflowRow& workflow) {
  std::string text;
  for (const auto& input : workflow.inputs) {
    text += cat(input.name, '\0', input.type, '\0', input.required ? "!" : "", '\0',
                input.default_value, '\0', join(input.options, "\n"), '\0');
  }
  return to_hex(sha256(text)).substr(0, 16);
}

bool showed_other_inputs(const StringMap& sent, const server::WorkflowRow& workflow) {
  const auto shown = lookup(sent, kShownInputs);
  return !shown.empty() && shown != digest_of_inputs(workflow);
}

/// A browser sends every line end as CRLF.
std::string as_typed(std::string_view value) {
  return replace_all(value, "\r\n", "\n");
}

const server::WorkflowRow* find_workflow(const std::vector<server::WorkflowRow>& all,
                                         std::string_view file) {
  const auto found = std::ranges::find_if(all, [&](const server::WorkflowRow& each) {
    return file_name(each.file) == file_name(file);
  });
  return found == all.end() ? nullptr : &*found;
}

std::string value_to_show(const DispatchForm& form, const server::DispatchInput& input) {
  if (form.sent.empty()) return input.default_value;
  auto typed = as_typed(lookup(form.sent, cat(kInputPrefix, input.name)));
  if (!showed_other_inputs(form.sent, form.workflow)) return typed;
  // What was left at the default branch's default gives way to the default of this branch.
  const auto* usual = find_workflow(form.repository.workflows, form.workflow.file);
  if (usual == nullptr) return typed.empty() ? input.default_value : typed;
  const auto shown = std::ranges::find(usual->inputs, input.name, &server::DispatchInput::name);
  const bool was_changed =
      shown != usual->inputs.end() &&
      (shown->type == "boolean" ? (typed == "true") != (shown->default_value == "true")
                                : typed != shown->default_value);
  return was_changed ? typed : input.default_value;
}

Markup control(const server::DispatchInput& input, const std::string& value) {
  const auto name = cat(kInputPrefix, input.name);
  const auto* required = input.required ? " required" : "";
  if (input.type == "boolean") {
    return fill(R"(<input type="checkbox" name="{}" value="true"{}>)", name,
                value == "true" ? " checked" : "");
  }
  if (input.type == "choice") {
    Markup options;
    for (const auto& option : input.options) {
      options.add(R"(<option value="{}"{}>{}</option>)", option, option == value ? " selected" : "",
                  brief(option));
    }
    return fill(R"(<select name="{}">{}</select>)", name, options);
  }
  if (input.type == "number")
    return fill(R"(<input type="number" step="any" name="{}" value="{}"{}>)", name, value,
                required);
  // A one-line field would drop the line ends.
  if (contains(value, "\n"))
    return fill("<textarea name=\"{}\" rows=\"4\"{}>\n{}</textarea>", name, required, value);
  return fill(R"(<input name="{}" value="{}"{}>)", name, value, required);
}

Markup dispatch_form_html(const PageRequest& request, const DispatchForm& form) {
  const auto& repository = form.repository;
  auto fields = fill(R"(<label><span>Branch or tag</span><input name="ref" value="{}" )"
                     R"(placeholder="{}"><small class="refusal" role="alert">{}</small></label>)",
                     form.ref, plan::short_ref(repository.default_branch), brief(form.caution));
  for (const auto& input : form.workflow.inputs) {
    fields.add(R"(<label data-key="{} {}"><span>{}{}</span>{}<small>{}</small></label>)",
               input.type, input.name, brief(input.name),
               fill(input.required && input.type != "boolean" ? " <small>required</small>" : ""),
               control(input, value_to_show(form, input)), brief(input.description, 1000));
  }
  if (request.access.form_key.empty()) {
    return fill(R"(<div class="fields"><fieldset disabled>{}</fieldset>{}</div>)", fields,
                button_html(request, {"Sign in to run it", "", "primary"}));
  }
  return fill(
      R"(<form class="fields" method="post" action="/repositories/{}/dispatch" )"
      R"(id="{}:{}" data-repository="{}">{}<input type="hidden" name="workflow" value="{}">)"
      R"(<input type="hidden" name="{}" value="{}"><fieldset>{}</fieldset>)"
      R"(<button class="button primary">Run workflow</button></form>)",
      repository.name, repository.name, form.workflow.file, repository.name, form_key_html(request),
      form.workflow.file, kShownInputs, digest_of_inputs(form.workflow), fields);
}

using Workflows = std::vector<server::WorkflowRow>;

bool can_be_dispatched(const server::WorkflowRow& workflow) {
  return has(workflow.events, "workflow_dispatch") && workflow.fault.empty();
}

/// Returns a form for each workflow that `at_ref` can dispatch. A workflow that only the default
/// branch can dispatch keeps its form, so that a mistyped ref can be corrected there.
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
    return placeholder_html(
        repository.default_branch.empty()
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

DispatchRequest request_in_form(const PageRequest& request) {
  const auto form = http::parse_form(request.http_request.body);
  DispatchRequest wanted{lookup(form, "workflow"), std::string(trim(lookup(form, "ref")))};
  const auto workflows = request.workflows_at(request.repository().name, wanted.ref);
  const auto* workflow = find_workflow(workflows, wanted.workflow);
  if (workflow == nullptr || !workflow->fault.empty()) return wanted;
  if (showed_other_inputs(form, *workflow)) {
    throw InvalidInput(
        cat("nothing was started, because ",
            wanted.ref.empty() ? "the default branch" : quote(wanted.ref),
            " has other inputs than the form showed; check them below, and run it again"));
  }
  for (const auto& [field, value] : form) {
    if (field.starts_with(kInputPrefix) && !value.empty())
      wanted.inputs[field.substr(kInputPrefix.size())] = as_typed(value);
  }
  for (const auto& input : workflow->inputs) {
    // A browser sends nothing for a box that is not ticked.
    if (input.type == "boolean") wanted.inputs.emplace(input.name, "false");
    const bool may_be_cleared = input.type == "string" && !input.default_value.empty();
    if (may_be_cleared && form.contains(cat(kInputPrefix, input.name)))
      wanted.inputs.emplace(input.name, "");
  }
  return wanted;
}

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
