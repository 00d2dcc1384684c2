#pragma once

#include <array>
#include <string_view>

#include "workflow/expr/syntax.h"

namespace heddle::expr {

struct Operator {
  std::string_view symbol;
  Expression::Kind kind;
  int level;
};

/// From the loosest level to the tightest.
inline constexpr std::array<Operator, 8> kOperators = {
    {{"||", Expression::Kind::any_of, 0},
     {"&&", Expression::Kind::all_of, 1},
     {"==", Expression::Kind::equal, 2},
     {"!=", Expression::Kind::not_equal, 2},
     {"<=", Expression::Kind::less_or_equal, 3},
     {">=", Expression::Kind::greater_or_equal, 3},
     {"<", Expression::Kind::less, 3},
     {">", Expression::Kind::greater, 3}}};

}  // namespace heddle::expr
