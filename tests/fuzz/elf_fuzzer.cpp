// Any bytes must give an answer or an Error. Seed it with small libraries that have a build id.
#include "elf/binary.h"
#include "elf/header.h"
#include "elf/image_file.h"
#include "flat_memory.h"

namespace objcscope::fuzz {
namespace {

void as_memory(const FileData& file) {
  FlatMemory flat(file.bytes().span());
  Memory memory(flat);
  elf::read_header(memory, kHeader);
}

void as_loaded(const FileData& file) {
  const ImageHeader header{.id = elf::Binary(file.bytes()).build_id()};
  for (const Arch arch : {Arch::arm64, Arch::x86_64}) {
    const auto image = elf::open_as_loaded(file, arch, header, kHeader);
    if (!image) continue;
    read_image(*image, kHeader);
    Memory memory(*image);
    elf::read_header(memory, kHeader);
  }
}

}  // namespace
}  // namespace objcscope::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto exercise : {objcscope::fuzz::as_memory, objcscope::fuzz::as_loaded}) {
    try {
      exercise({"input", {data, size}});
    } catch (const objcscope::Error&) {
    }
  }
  return 0;
}
