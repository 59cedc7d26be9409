#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// What the compiler knew of a class. List fields keep their tag bits; see list_array_tt.h.
struct class_ro_t {
  static constexpr uint64_t kSize = 72;
  static constexpr uint32_t RO_META = 1U << 0;
  static constexpr uint32_t RO_ROOT = 1U << 1;
  static constexpr uint32_t RO_HAS_CXX_STRUCTORS = 1U << 2;
  static constexpr uint32_t RO_IS_ARC = 1U << 7;

  uint64_t address;
  uint32_t flags;
  uint32_t instanceStart;
  uint32_t instanceSize;
  uint64_t ivarLayout;
  uint64_t name;  ///< Null for a Swift class that is named lazily.
  uint64_t baseMethods;
  uint64_t baseProtocols;
  uint64_t ivars;
  uint64_t weakIvarLayout;
  uint64_t baseProperties;

  static class_ro_t read(Runtime& runtime, uint64_t address);
  std::vector<std::string> flag_names() const;
};

}  // namespace objcscope
