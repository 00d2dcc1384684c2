#include "dashboard/page.h"
#include "dashboard/routes.h"
#include "plan/event.h"

namespace heddle::dashboard {
namespace {

Markup control(const serve::DispatchInput& input, const std::string& value) {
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

/// `typed` is null unless this form was sent and refused.
Markup dispatch_form(const Request& request, const serve::RepositoryRow& repository,
                     const serve::WorkflowRow& workflow, const StringMap* typed) {
  auto fields = fill(R"(<label><span>Branch or tag</span><input name="ref" value="{}" )"
                     R"(placeholder="{}"></label>)",
                     typed == nullptr ? "" : lookup(*typed, "ref"),
                     plan::short_ref(repository.default_branch));
  for (const auto& input : workflow.inputs) {
    const auto value =
        typed == nullptr ? input.default_value : lookup(*typed, cat(kInputPrefix, input.name));
    fields.add("<label><span>{}{}</span>{}<small>{}</small></label>", brief(input.name),
               fill(input.required && input.type != "boolean" ? " <small>required</small>" : ""),
               control(input, value), brief(input.description, 1000));
  }
  if (request.access.form_key.empty()) {
    return fill(R"(<div class="fields"><fieldset disabled>{}</fieldset>{}</div>)", fields,
                button_html(request, {"Sign in to run it", "", "primary"}));
  }
  return fill(R"(<form class="fields" method="post" action="/repositories/{}/dispatch">{})"
              R"(<input type="hidden" name="workflow" value="{}"><fieldset>{}</fieldset>)"
              R"(<button class="button primary">Run workflow</button></form>)",
              repository.name, form_key_html(request), workflow.file, fields);
}

Markup dispatch_cards(const Request& request, const serve::RepositoryRow& repository,
                      const StringMap& sent) {
  std::vector<const serve::WorkflowRow*> workflows;
  for (const auto& workflow : repository.workflows) {
    if (has(workflow.events, "workflow_dispatch") && workflow.fault.empty())
      workflows.push_back(&workflow);
  }
  if (workflows.empty()) {
    return vacancy_html(repository.default_branch.empty()
                            ? fill("The repository has not been fetched yet.")
                            : fill("No served workflow has <code>on: workflow_dispatch</code>."));
  }
  Markup cards;
  for (const auto* workflow : workflows) {
    const bool was_sent = lookup(sent, "workflow") == workflow->file;
    cards.add(R"(<details class="card job"{}><summary><span class="what"><b>{}</b> )"
              "<small>{}</small></span></summary><div>{}</div></details>",
              was_sent || workflows.size() == 1 ? " open" : "", brief(workflow->name),
              brief(workflow->file),
              dispatch_form(request, repository, *workflow, was_sent ? &sent : nullptr));
  }
  return cards;
}

net::Answer forms_page(const Request& request, const Strings& refusals) {
  auto body = fill("{}{}", heading_html("Dispatch", "Start a workflow by hand"),
                   faults_html("refused", refusals));
  for (const auto& repository : request.overview.repositories) {
    const bool was_sent = !refusals.empty() && &repository == &request.repository();
    body +=
        section_html(repository.name, repository.name,
                     dispatch_cards(request, repository,
                                    was_sent ? net::parse_form(request.call.body) : StringMap()));
  }
  return page_answer(request, {.title = "Dispatch",
                               .tab = "/dispatch",
                               .body = body,
                               .status = refusals.empty() ? 200 : 422});
}

}  // namespace

net::Answer dispatch_page(const Request& request) {
  return forms_page(request, {});
}

net::Answer refused_dispatch_page(const Request& request, std::string_view cause) {
  return forms_page(request, {std::string(cause)});
}

}  // namespace heddle::dashboard
