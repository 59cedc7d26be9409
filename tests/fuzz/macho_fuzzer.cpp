// Any bytes must give an answer or an Error. Seed it with small linked Mach-O files.
#include "flat_memory.h"
#include "macho/file_target.h"
#include "macho/header.h"
#include "macho/image_file.h"

namespace objcscope::fuzz {
namespace {

void as_files(const FileData& file) {
  // Given twice, a library can bind to and re-export its twin.
  auto target = macho::FileTarget::from_memory({file, file}, {});
  read_image(target, target.images()[0].header);
  const std::vector<Section> sections = target.sections(0);
  for (size_t i = 0; i < sections.size() && i < 32; ++i) {
    for (const uint64_t offset : {uint64_t{0}, sections[i].size / 2}) {
      const std::optional<Symbol> symbol = target.symbol_at(sections[i].address + offset);
      if (symbol) target.find_symbols(symbol->name, {});
    }
  }
}

void as_loaded(const FileData& file) {
  FlatMemory flat(file.bytes().span());
  Memory memory(flat);
  const ImageHeader header = macho::read_header(memory, kHeader);
  for (const Arch arch : {Arch::arm64, Arch::x86_64}) {
    if (auto image = macho::open_as_loaded(file, arch, header, kHeader))
      read_image(*image, kHeader);
  }
}

}  // namespace
}  // namespace objcscope::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto exercise : {objcscope::fuzz::as_files, objcscope::fuzz::as_loaded}) {
    try {
      exercise({"input", {data, size}});
    } catch (const objcscope::Error&) {
    }
  }
  return 0;
}
