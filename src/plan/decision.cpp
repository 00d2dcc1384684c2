#include "plan/decision.h"

#include <algorithm>

#include "expr/json.h"

namespace heddle::plan {
namespace {

using expr::Bindings;
using expr::Expression;
using Kind = Expression::Kind;

struct Weighed {
  Decision decision;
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
    value = show(evaluate(node, bindings));
  } catch (const expr::NotKnownYet&) {
    return;  // in a branch that the clause did not take
  } catch (const Error&) {
    return;
  }
  if (auto fact = cat(to_text(node), " is ", value); !has(facts, fact))
    facts.push_back(std::move(fact));
}

Decision decide_clause(const Expression& node, const Bindings& bindings) {
  try {
    const bool holds = evaluate(node, bindings).truthy();
    Strings facts;
    collect_values(node, bindings, facts);
    auto reason = join(facts, " and ");
    if (node.kind == Kind::literal) {
      reason = cat("its condition is ", to_text(node));
    } else if (facts.empty() || node.kind == Kind::call) {
      reason =
          cat(to_text(node), holds ? " is true" : " is false", facts.empty() ? "" : ": ", reason);
    }
    return {holds ? Truth::yes : Truth::no, reason};
  } catch (const expr::NotKnownYet& unknown) {
    return {Truth::unknown, explain(unknown)};
  }
}

Weighed weigh(const Expression& node, const Bindings& bindings) {
  if (node.kind == Kind::negation) {
    auto inner = weigh(node.operands[0], bindings);
    auto& truth = inner.decision.truth;
    if (truth != Truth::unknown) truth = truth == Truth::yes ? Truth::no : Truth::yes;
    return inner;
  }
  if (node.kind != Kind::all_of && node.kind != Kind::any_of)
    return {decide_clause(node, bindings)};

  const auto settling = node.kind == Kind::all_of ? Truth::no : Truth::yes;
  std::vector<Weighed> passed;
  const auto first_unknown = [&] {
    return std::ranges::find(passed, Truth::unknown,
                             [](const Weighed& each) { return each.decision.truth; });
  };
  for (const auto& operand : node.operands) {
    try {
      auto clause = weigh(operand, bindings);
      if (clause.decision.truth == settling)
        return {clause.decision, clause.progress + static_cast<int>(passed.size())};
      passed.push_back(std::move(clause));
    } catch (const Error&) {
      if (first_unknown() == passed.end()) throw;  // otherwise the run may never reach this clause
    }
  }
  if (first_unknown() != passed.end()) return *first_unknown();
  const auto nearest = std::ranges::max_element(passed, {}, &Weighed::progress);
  if (node.kind == Kind::any_of && nearest->progress > 0) return *nearest;
  Strings reasons;
  for (const auto& clause : passed) {
    if (!has(reasons, clause.decision.reason)) reasons.push_back(clause.decision.reason);
  }
  return {{passed[0].decision.truth, join(reasons, " and ")}};
}

}  // namespace

Decision decide(const Expression& expression, const Bindings& bindings) {
  return weigh(expression, bindings).decision;
}

std::string explain(const expr::NotKnownYet& unknown) {
  return unknown.subject + " is known only at run time";
}

}  // namespace heddle::plan
