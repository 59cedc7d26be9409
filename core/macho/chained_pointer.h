// One link of a fixup chain, as <mach-o/fixup-chains.h> packs it.
#pragma once

#include <cstdint>

#include "macho/fixups.h"

namespace objcscope::macho {

/// The DYLD_CHAINED_PTR_* formats of 64-bit user space.
enum class PointerFormat : uint16_t {
  arm64e = 1,
  plain = 2,
  plain_offset = 6,
  arm64e_userland = 9,
  arm64e_userland24 = 12,
};

struct ChainedPointer {
  Fixup fixup;
  uint64_t next = 0;  ///< Bytes to the next link, or 0 at the end.
};

/// Decodes `word`, found at `offset`. Signing keys and discriminators are dropped.
inline ChainedPointer decode_pointer(PointerFormat format, uint64_t word, uint64_t offset,
                                     uint64_t linked_address) {
  const auto bits = [word](unsigned first, unsigned count) {
    return (word >> first) & ((uint64_t{1} << count) - 1);
  };
  const auto ordinal = [&](unsigned width) { return static_cast<uint32_t>(bits(0, width)); };
  const bool absolute = format == PointerFormat::plain || format == PointerFormat::arm64e;
  const uint64_t base = absolute ? 0 : linked_address;

  if (format == PointerFormat::plain || format == PointerFormat::plain_offset) {
    const uint64_t next = bits(51, 12) * 4;
    if (bits(63, 1) != 0) return {{offset, bits(24, 8), ordinal(24)}, next};
    return {{offset, (base + bits(0, 36)) | bits(36, 8) << 56}, next};
  }
  const uint64_t next = bits(51, 11) * 8;
  const bool is_signed = bits(63, 1) != 0;
  if (bits(62, 1) != 0) {
    const uint64_t addend = is_signed ? 0 : bits(32, 18) - (bits(50, 1) << 18);
    return {{offset, addend, ordinal(format == PointerFormat::arm64e_userland24 ? 24 : 16)}, next};
  }
  if (is_signed) return {{offset, linked_address + bits(0, 32)}, next};
  return {{offset, (base + bits(0, 43)) | bits(43, 8) << 56}, next};
}

}  // namespace objcscope::macho
