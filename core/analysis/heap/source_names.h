// Globals, statics and blocks, as the source has them and not as the compiler names them.
#pragma once

#include "analysis/heap/shapes.h"

namespace objcscope {

struct GlobalName {
  std::string variable;
  std::optional<std::string> function;  ///< That a static is declared in.
  uint64_t offset = 0;                  ///< Within the variable.

  bool is_methods() const { return function && function->ends_with(']'); }
  /// "cache", or "the static instance of +[Store shared]".
  std::string text() const {
    return function ? "the static " + variable + " of " + *function : variable;
  }
};
/// `held` is the class of the object that it points to, if any. Absent if there is no symbol.
std::optional<GlobalName> name_global(Inspector& inspector, uint64_t address, const Class* held);
inline std::optional<GlobalName> name_global(Inspector& inspector, uint64_t address,
                                             const Shape& held) {
  return name_global(inspector, address, held.form == Shape::Form::object ? held.cls : nullptr);
}

/// "a block in -[Feed load]" for a block's code, and any other function's name as it is.
std::string as_in_source(std::string_view function);

/// Where a block or a closure is written, as "App.m:24".
std::optional<std::string> line_of(Inspector& inspector, const Shape& shape);

}  // namespace objcscope
