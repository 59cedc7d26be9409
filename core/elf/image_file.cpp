#include "elf/image_file.h"

#include <algorithm>

#include "elf/binary.h"
#include "elf/relocations.h"

namespace objcscope::elf {
namespace {

class LoadedImage : public ByteSource {
 public:
  LoadedImage(FileData file, Binary binary, uint64_t header)
      : file_(std::move(file)),
        binary_(std::move(binary)),
        bias_(header - binary_.header_address()),
        relocations_(read_relocations(binary_, bias_)) {}

  size_t read(uint64_t address, std::span<uint8_t> out) override {
    const uint64_t start = address - bias_;
    out = out.first(binary_.copy(start, out));
    // A pointer that starts up to 7 bytes earlier reaches into this read.
    const uint64_t first = start - std::min<uint64_t>(start, 7);
    auto each = std::partition_point(relocations_.begin(), relocations_.end(),
                                     [&](const Relocation& one) { return one.address < first; });
    for (; each != relocations_.end() && each->address < start + out.size(); ++each) {
      paste(out, start, each->address, each->value);
    }
    return out.size();
  }

 private:
  FileData file_;  // Keeps the mapping that `binary_` reads.
  Binary binary_;
  uint64_t bias_;
  std::vector<Relocation> relocations_;
};

}  // namespace

std::unique_ptr<ByteSource> open_as_loaded(const std::string& path, Arch arch,
                                           const ImageHeader& loaded, uint64_t header_address) {
  const std::optional<FileData> file = FileData::map_if_readable(path);
  return file ? open_as_loaded(*file, arch, loaded, header_address) : nullptr;
}

std::unique_ptr<ByteSource> open_as_loaded(const FileData& file, Arch arch,
                                           const ImageHeader& loaded, uint64_t header_address) {
  if (loaded.id.empty() || !file.bytes().text().starts_with("\177ELF")) return nullptr;
  return in_file(file.path(), [&]() -> std::unique_ptr<ByteSource> {
    const auto header = file.bytes().get<FileHeader>(0);
    const uint16_t machine = arch == Arch::arm64 ? kMachineArm64 : kMachineX86_64;
    if (!is_elf64(header) || header.machine != machine) return nullptr;
    Binary binary(file.bytes());
    if (binary.build_id() != loaded.id) return nullptr;
    binary.check_segments();
    return std::make_unique<LoadedImage>(file, std::move(binary), header_address);
  });
}

}  // namespace objcscope::elf
