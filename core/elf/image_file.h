#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "target/file_data.h"
#include "target/image_header.h"
#include "target/target.h"

namespace objcscope::elf {

/// A loaded image's bytes as they stood right after relocation, read from its file and served at
/// the live addresses. References to other images read 0, and none to its own is interposed.
///
/// Null if the file is missing or is not provably the same build. Throws Error if it is damaged.
std::unique_ptr<ByteSource> open_as_loaded(const std::string& path, Arch arch,
                                           const ImageHeader& loaded, uint64_t header_address);
std::unique_ptr<ByteSource> open_as_loaded(const FileData& file, Arch arch,
                                           const ImageHeader& loaded, uint64_t header_address);

}  // namespace objcscope::elf
