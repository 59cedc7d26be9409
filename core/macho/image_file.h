#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "target/file_data.h"
#include "target/image_header.h"
#include "target/target.h"

namespace objcscope::macho {

/// A loaded image's bytes as they stood right after dyld's fixups, read from its file and served
/// at the live addresses. Binds to other images read 0, and no pointer is signed.
///
/// Null if the file is missing or is not provably the same build, or if the image is in the shared
/// cache, whose builder rearranges it. Opening or reading throws Error if the file is damaged.
std::unique_ptr<ByteSource> open_as_loaded(const std::string& path, Arch arch,
                                           const ImageHeader& loaded, uint64_t header_address);
std::unique_ptr<ByteSource> open_as_loaded(const FileData& file, Arch arch,
                                           const ImageHeader& loaded, uint64_t header_address);

}  // namespace objcscope::macho
