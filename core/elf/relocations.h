#pragma once

#include <cstdint>
#include <vector>

#include "elf/binary.h"

namespace objcscope::elf {

struct Relocation {
  uint64_t address = 0;  ///< As linked.
  uint64_t value = 0;    ///< As loaded; 0 for a symbol of another image.
};

/// Every pointer that the loader writes when it adds `bias` to the image, sorted by address.
std::vector<Relocation> read_relocations(const Binary& binary, uint64_t bias);

}  // namespace objcscope::elf
