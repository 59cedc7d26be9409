#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// An object's first word. A field that this platform's isa lacks, or that a raw isa cannot hold,
/// is absent.
struct isa_t {
  Address bits;
  Address cls;
  bool nonpointer = false;
  bool magic_matches = true;
  std::optional<bool> has_assoc;
  std::optional<bool> has_cxx_dtor;
  std::optional<bool> weakly_referenced;
  std::optional<bool> deallocating;
  std::optional<bool> has_sidetable_rc;
  std::optional<uint64_t> extra_rc;
  OBJCSCOPE_FIELDS(isa_t, bits, cls, nonpointer, has_assoc, has_cxx_dtor, weakly_referenced,
                   deallocating, has_sidetable_rc, extra_rc)

  static isa_t decode(const Layout& layout, uint64_t bits);
};

}  // namespace objcscope
