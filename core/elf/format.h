// The parts of 64-bit little-endian ELF that a loader reads. macOS has no <elf.h>.
#pragma once

#include <array>
#include <cstdint>

namespace objcscope::elf {

/// Elf64_Ehdr.
struct FileHeader {
  std::array<uint8_t, 16> ident;
  uint16_t type;
  uint16_t machine;
  uint32_t version;
  uint64_t entry;
  uint64_t phoff;
  uint64_t shoff;
  uint32_t flags;
  uint16_t ehsize;
  uint16_t phentsize;
  uint16_t phnum;
  uint16_t shentsize;
  uint16_t shnum;
  uint16_t shstrndx;
};

constexpr uint16_t kTypeExecutable = 2;
constexpr uint16_t kMachineX86_64 = 62;
constexpr uint16_t kMachineArm64 = 183;

enum class SegmentType : uint32_t { load = 1, dynamic = 2, interpreter = 3, note = 4 };

/// Elf64_Phdr.
struct Segment {
  SegmentType type;
  uint32_t flags;
  uint64_t offset;
  uint64_t vaddr;
  uint64_t paddr;
  uint64_t filesz;
  uint64_t memsz;
  uint64_t align;
};

enum class Tag : uint64_t {
  end = 0,
  needed = 1,
  plt_rela_size = 2,
  string_table = 5,
  symbol_table = 6,
  rela = 7,
  rela_size = 8,
  soname = 14,
  rel = 17,
  plt_rela = 23,
  relr_size = 35,
  relr = 36,
  android_rela = 0x60000011,
};

/// Elf64_Dyn.
struct DynamicEntry {
  Tag tag;
  uint64_t value;
};

/// Elf64_Rela.
struct Rela {
  uint64_t address;
  uint32_t type;
  uint32_t symbol;
  uint64_t addend;
};

/// Elf64_Sym.
struct DynamicSymbol {
  uint32_t name;
  uint8_t info;
  uint8_t other;
  uint16_t section;
  uint64_t value;
  uint64_t size;
};

/// No linker writes more than a few dozen.
constexpr uint16_t kMaxSegments = 1024;

inline bool is_elf64(const FileHeader& header) {
  const auto& ident = header.ident;
  return ident[0] == 0x7f && ident[1] == 'E' && ident[2] == 'L' && ident[3] == 'F' &&
         ident[4] == 2 && ident[5] == 1;
}

inline bool has_sound_segment_table(const FileHeader& header) {
  return header.phentsize == sizeof(Segment) && header.phnum <= kMaxSegments;
}

}  // namespace objcscope::elf
