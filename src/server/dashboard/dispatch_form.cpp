#include "server/dashboard/dispatch_form.h"

#include <algorithm>

#include "support/base/digest.h"
#include "support/os/files.h"
#include "workflow/plan/event.h"

namespace heddle::dashboard {
namespace {

/// Of the fields that are inputs.
constexpr std::string_view kInputPrefix = "input.";
/// The field that tells which inputs the form showed.
constexpr std::string_view kShownInputs = "shown-inputs";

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

}  // namespace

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

DispatchOrder order_in_form(const PageRequest& request) {
  const auto form = http::parse_form(request.http_request.body);
  DispatchOrder order{lookup(form, "workflow"), std::string(trim(lookup(form, "ref")))};
  const auto workflows = request.workflows_at(request.repository().name, order.ref);
  const auto* workflow = find_workflow(workflows, order.workflow);
  if (workflow == nullptr || !workflow->fault.empty()) return order;
  if (showed_other_inputs(form, *workflow)) {
    throw InvalidInput(
        cat("nothing was started, because ",
            order.ref.empty() ? "the default branch" : quote(order.ref),
            " has other inputs than the form showed; check them below, and run it again"));
  }
  for (const auto& [field, value] : form) {
    if (field.starts_with(kInputPrefix) && !value.empty())
      order.inputs[field.substr(kInputPrefix.size())] = as_typed(value);
  }
  for (const auto& input : workflow->inputs) {
    // A browser sends nothing for a box that is not ticked.
    if (input.type == "boolean") order.inputs.emplace(input.name, "false");
    const bool may_be_cleared = input.type == "string" && !input.default_value.empty();
    if (may_be_cleared && form.contains(cat(kInputPrefix, input.name)))
      order.inputs.emplace(input.name, "");
  }
  return order;
}

}  // namespace heddle::dashboard
