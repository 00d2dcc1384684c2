#include "cli/eval_command.h"

#include "base/files.h"
#include "base/unicode.h"
#include "expr/json.h"
#include "expr/template.h"
#include "plan/invocation.h"
#include "report/terminal.h"
#include "run/exit_code.h"
#include "sources/repository.h"
#include "worker/hash_files.h"

namespace heddle::cli {
namespace {

using expr::Value;

constexpr std::string_view kEvalUsage = R"usage(Prints the value of an expression as JSON.

Usage: heddle eval EXPR [--contexts FILE]

  --contexts FILE   A JSON object of contexts. Without it, "github" describes a push of
                    the working tree.

Examples:
  heddle eval "contains(fromJSON('[80, 90]'), '90')"
  heddle eval 'github.ref_name'
)usage";

Value github_of_working_tree() {
  const auto repository =
      sources::Repository::inspect(sources::find_project_root(current_directory()), {});
  return plan::github_context(plan::make_event({}, repository.facts, repository.facts.head),
                              repository.facts);
}

Value value_of(const std::string& text, const std::string& contexts_file) {
  expr::Bindings bindings;
  expr::Vocabulary vocabulary{{"github"}, true, false, true};
  if (contexts_file.empty()) {
    bindings.context = [](std::string_view) { return github_of_working_tree(); };
  } else {
    const auto contexts = expr::read_json_object(contexts_file, contexts_file);
    vocabulary.contexts = contexts.object().keys();
    bindings = expr::Bindings::of(contexts);
  }
  bindings.max_text = expr::kMaxTextAlone;
  bindings.call = [](std::string_view name, const expr::Array& arguments) -> Value {
    if (name == "hashfiles")
      return worker::hash_files(arguments, sources::find_project_root(current_directory()));
    return name == "success" || name == "always";
  };
  if (trim(text).starts_with("${{")) {
    const expr::Template parsed(text);
    for (const auto& part : parsed.parts()) check_names(part, vocabulary);
    return parsed.evaluate(bindings);
  }
  const auto expression = expr::parse_expression(text);
  check_names(expression, vocabulary);
  return evaluate(expression, bindings);
}

std::string point_at(const std::string& text, const expr::SyntaxError& error) {
  const auto before = printable(text.substr(0, error.offset));
  return cat(error.what(), error.hint.empty() ? "" : "; ", error.hint, "\n  ", printable(text),
             "\n  ", std::string(character_count(before), ' '), '^');
}

}  // namespace

int evaluate_expression(Strings arguments) {
  Strings expressions;
  std::string contexts_file;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    auto& argument = arguments[at];
    if (argument == "--help" || argument == "-h") {
      report::print(kEvalUsage);
      return run::kExitSuccess;
    }
    if (argument == "--contexts" && at + 1 < arguments.size()) {
      contexts_file = arguments[++at];
    } else if (argument.starts_with("--contexts=")) {
      contexts_file = without_prefix(argument, "--contexts=");
    } else if (argument != "--" && argument != "--json") {
      expressions.push_back(std::move(argument));
    }
  }
  if (expressions.size() != 1)
    throw InvalidInput(
        "eval takes one expression, in quotes, and --contexts FILE; see heddle eval --help");
  try {
    report::print(expr::to_pretty_json(value_of(expressions[0], contexts_file)) + '\n');
    return run::kExitSuccess;
  } catch (const expr::SyntaxError& error) {
    throw InvalidInput(point_at(expressions[0], error));
  } catch (const Error& error) {
    throw InvalidInput(error.what());
  }
}

}  // namespace heddle::cli
