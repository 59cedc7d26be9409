#pragma once

#include <cstdint>

#include "target/image_header.h"
#include "target/memory.h"

namespace objcscope::elf {

/// Reads the image whose ELF header is loaded at `address`. Throws read_failed or corrupt.
ImageHeader read_header(Memory& memory, uint64_t address);

}  // namespace objcscope::elf
