#pragma once

#include "objc4/class_ro_t.h"
#include "objc4/class_rw_t.h"

namespace objcscope {

struct objc_class {
  static constexpr uint64_t kSize = 40;
  static constexpr uint64_t kSuperclassOffset = 8;
  static constexpr uint64_t kCacheOffset = 16;
  static constexpr uint64_t kBitsOffset = 32;

  uint64_t address;
  uint64_t isa;
  uint64_t superclass;
  bool is_swift;
  std::optional<class_rw_t> rw;  ///< Absent until the class is realized.
  class_ro_t ro;
  bool constructed = false;  ///< By objc_allocateClassPair.

  static objc_class read(Runtime& runtime, uint64_t address);
  /// The class that every process has, and so the first witness of most layouts.
  static std::optional<objc_class> nsobject(Runtime& runtime);
  /// A Swift stub has no fields, only an initializer that will make the class.
  static bool is_stub(Runtime& runtime, uint64_t address);
  /// Whether `read` would give it an `rw`, at less cost.
  static bool has_rw(Runtime& runtime, uint64_t address);
  /// From 841.13 the class itself says so, which costs less again. Always false before that.
  static bool is_marked_realized(Runtime& runtime, uint64_t address);
  static uint64_t isa_of(Runtime& runtime, uint64_t address);
  /// Its class_rw_t, or its class_ro_t if it has none.
  static uint64_t data_of(Runtime& runtime, uint64_t address);
  /// Brings in these classes and their names, a level at a time rather than a class at a time.
  static void prefetch(Runtime& runtime, std::span<const uint64_t> addresses,
                       bool with_names = true);

  bool is_meta() const { return (ro.flags & class_ro_t::RO_META) != 0; }
  bool is_root() const { return (ro.flags & class_ro_t::RO_ROOT) != 0; }
  bool has(uint32_t rw_flags) const { return rw && (rw->flags & rw_flags) != 0; }
  /// The same for a flag that marks a stage, such as RW_INITIALIZING. Warns if the class lacks it
  /// but has one that a new release may have put in its place.
  bool has_reached(Runtime& runtime, uint32_t rw_flags) const;
  /// From 940.4, a future class counts as realized once its image has given it a metaclass.
  bool is_realized() const {
    return has(class_rw_t::RW_REALIZED) || (has(class_rw_t::RW_FUTURE) && isa != 0);
  }
  bool is_made_at_run_time() const { return constructed; }
};

}  // namespace objcscope
