// Operands and message sends as people paste them from source. They are parsed, never run.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace objcscope {

struct Expression {
  enum class Base { name, register_, number, send, static_ };
  struct Step {
    enum class Kind { arrow, dot, index, association, offset, address_of, dereference };
    Kind kind;
    std::string member;  ///< A name, or a subscript or an association's key as it was typed.
    uint64_t bytes = 0;  ///< An offset, which wraps round if it is negative.
  };

  Base base = Base::name;
  std::string name;      ///< The variable, class, register or, for a send, the selector.
  std::string function;  ///< That declares a static, whose `name` may be empty.
  uint64_t number = 0;
  std::shared_ptr<const Expression> receiver;  ///< Of a send.
  std::vector<Step> steps;                     ///< Applied to the base in order.
  std::string text;                            ///< As typed, without casts around it.
};

/// Throws bad_input.
Expression parse_expression(std::string_view text);
/// The result's base is a send. Takes `[a b:c]`, `a.b`, `a.b = c` and a pasted "unrecognized
/// selector" line. Throws bad_input.
Expression parse_send(std::string_view text);

}  // namespace objcscope
