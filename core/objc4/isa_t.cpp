#include "objc4/isa_t.h"

namespace objcscope {

isa_t isa_t::decode(const Layout& layout, uint64_t bits) {
  const IsaLayout& format = layout.isa;
  // A raw isa may be signed too, so it is masked like a packed one.
  isa_t isa{.bits = bits, .cls = bits & format.class_mask & layout.address_mask};
  if (!format.packed() || (bits & 1) == 0) {
    isa.magic_matches = layout.arm64e ? bits % 8 == 0 : bits == isa.cls.value;
    return isa;
  }
  const auto bit = [&](int number) {
    return number < 0 ? std::nullopt : std::optional((bits >> number & 1) != 0);
  };
  isa.nonpointer = true;
  isa.magic_matches = (bits & format.magic_mask) == format.magic_value;
  isa.has_assoc = bit(1);
  isa.has_cxx_dtor = bit(format.has_cxx_dtor);
  isa.weakly_referenced = bit(format.weakly_referenced);
  isa.has_sidetable_rc = bit(format.has_sidetable_rc);
  isa.extra_rc = bits >> format.extra_rc;
  isa.deallocating = layout.extra_rc_biased ? bit(format.deallocating)
                                            : isa.extra_rc == 0 && !*isa.has_sidetable_rc;
  return isa;
}

}  // namespace objcscope
