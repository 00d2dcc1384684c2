#include "workflow/plan/decision.h"

#include <algorithm>

#include "workflow/expr/json.h"

namespace heddle::plan {
namespace {

using expr::Bindings;
using expr::Expression;
using Kind = Expression::Kind;

struct Evaluation {
  Truth truth;
  /// The clauses that decided.
  std::vector<const Expression*> clauses;
  /// How many clauses agreed before one did not. Of several alternatives that all fail, the one
  /// that came nearest says most about what to change.
  int progress = 0;
};

bool reads_context(const Expression& node) {
  const bool accessor = node.kind == Kind::index || node.kind == Kind::wildcard;
  return node.kind == Kind::context || (accessor && reads_context(node.operands[0]));
}

std::string show(const expr::Value& value) {
  constexpr std::size_t kLongest = 120;
  if (value.is_string()) return quote(value.string());
  const auto json = expr::to_json(value);
  return json.size() > kLongest ? std::string(value.describe_kind()) : printable(json);
}

void collect_values(const Expression& node, const Bindings& bindings, Strings& facts) {
  if (!reads_context(node)) {
    for (const auto& operand : node.operands) collect_values(operand, bindings, facts);
    return;
  }
  std::string value;
  try {
    const auto found = try_evaluate(node, bindings);
    if (found.unknown != nullptr) return;
    value = show(found.value);
  } catch (const Error&) {
    return;  // like an unknown, this lies in a branch that the clause did not take
  }
  if (auto fact = cat(to_text(node), " is ", value); !has(facts, fact))
    facts.push_back(std::move(fact));
}

std::string explain_clause(const Expression& node, const Bindings& bindings) {
  const auto found = try_evaluate(node, bindings);
  if (found.unknown != nullptr) return explain({to_text(*found.unknown)});
  if (node.kind == Kind::literal) return cat("its condition is ", to_text(node));
  Strings facts;
  collect_values(node, bindings, facts);
  if (!facts.empty() && node.kind != Kind::call) return join(facts, " and ");
  return cat(to_text(node), found.value.truthy() ? " is true" : " is false",
             facts.empty() ? "" : ": ", join(facts, " and "));
}

Evaluation evaluate_clauses(const Expression& node, const Bindings& bindings) {
  if (node.kind == Kind::negation) {
    auto inner = evaluate_clauses(node.operands[0], bindings);
    auto& truth = inner.truth;
    if (truth != Truth::unknown) truth = truth == Truth::yes ? Truth::no : Truth::yes;
    return inner;
  }
  if (node.kind != Kind::all_of && node.kind != Kind::any_of) {
    const auto found = try_evaluate(node, bindings);
    if (found.unknown != nullptr) return {Truth::unknown, {&node}};
    return {found.value.truthy() ? Truth::yes : Truth::no, {&node}};
  }

  const auto settling = node.kind == Kind::all_of ? Truth::no : Truth::yes;
  std::vector<Evaluation> passed;
  const auto first_unknown = [&] {
    return std::ranges::find(passed, Truth::unknown, &Evaluation::truth);
  };
  for (const auto& operand : node.operands) {
    try {
      auto clause = evaluate_clauses(operand, bindings);
      if (clause.truth == settling)
        return {settling, std::move(clause.clauses),
                clause.progress + static_cast<int>(passed.size())};
      passed.push_back(std::move(clause));
    } catch (const Error&) {
      if (first_unknown() == passed.end()) throw;  // otherwise the run may never reach this clause
    }
  }
  if (first_unknown() != passed.end()) return *first_unknown();
  const auto nearest = std::ranges::max_element(passed, {}, &Evaluation::progress);
  if (node.kind == Kind::any_of && nearest->progress > 0) return *nearest;
  Evaluation all{passed[0].truth, {}};
  for (const auto& each : passed)
    all.clauses.insert(all.clauses.end(), each.clauses.begin(), each.clauses.end());
  return all;
}

}  // namespace

Decision decide(const Expression& expression, const Bindings& bindings) {
  const auto evaluation = evaluate_clauses(expression, bindings);
  Strings reasons;
  for (const auto* clause : evaluation.clauses) {
    if (auto reason = explain_clause(*clause, bindings); !has(reasons, reason))
      reasons.push_back(std::move(reason));
  }
  return {evaluation.truth, join(reasons, " and ")};
}

Truth judge(const Expression& expression, const Bindings& bindings) {
  return evaluate_clauses(expression, bindings).truth;
}

std::string explain(const expr::NotKnownYet& unknown) {
  return unknown.subject + " is known only at run time";
}

}  // namespace heddle::plan
