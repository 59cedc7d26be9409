// Whether a method can be called as if it had another's types.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "target/reflect.h"

namespace objcscope {

/// A result or an argument that a method and its callers look for in different places.
struct TypeConflict {
  std::optional<size_t> argument;  ///< Counted from 1; null for the result.
  std::string expected;            ///< The type that callers go by.
  std::string actual;              ///< The type that the method was compiled with.
  bool only_width;                 ///< Both are integers, and more bits are read than were set.
  OBJCSCOPE_FIELDS(TypeConflict, argument, expected, actual, only_width)
};

/// The worst conflict between two encodings for `selector`. Types that travel alike agree: any two
/// pointers or objects, BOOL and char, signed and unsigned. So does whatever cannot be read.
std::optional<TypeConflict> type_conflict(std::string_view selector, std::string_view expected,
                                          std::string_view actual);

}  // namespace objcscope
