#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "elf/format.h"
#include "target/bytes.h"

namespace objcscope::elf {

/// An ELF file as its program headers lay it out. Addresses are those it was linked for.
class Binary {
 public:
  /// `file` starts with a 64-bit header.
  explicit Binary(Bytes file);

  uint16_t machine() const { return file_.get<FileHeader>(0).machine; }
  uint64_t file_size() const { return file_.size(); }
  std::string build_id() const;
  /// Throws unless the segments are whole and sane. Must precede the functions below.
  void check_segments() const;

  uint64_t header_address() const { return loads_.front().vaddr - loads_.front().offset; }
  /// The entries of PT_DYNAMIC, or none.
  Bytes dynamic() const;
  /// The file's bytes from `address` to the end of its segment.
  Bytes at(uint64_t address, const char* what) const;
  /// Fills as many whole pages of `out` as are mapped, and returns their length.
  size_t copy(uint64_t address, std::span<uint8_t> out) const;

 private:
  Bytes contents(const Segment& segment) const {
    return file_.part(segment.offset, segment.filesz, "a segment");
  }

  Bytes file_;
  std::vector<Segment> loads_;
  std::vector<Segment> others_;
};

}  // namespace objcscope::elf
