#pragma once

#include <algorithm>

#include "target/bytes.h"
#include "target/target.h"

namespace objcscope::fuzz {

constexpr uint64_t kHeader = 0x7f0000000000;

/// The input as if it were loaded at kHeader and padded with zeros.
class FlatMemory : public ByteSource {
 public:
  explicit FlatMemory(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  size_t read(uint64_t address, std::span<uint8_t> out) override {
    if (address - kHeader >= bytes_.size()) return 0;
    std::fill(out.begin(), out.end(), 0);
    paste(out, address, kHeader, bytes_);
    return out.size();
  }

 private:
  std::span<const uint8_t> bytes_;
};

/// Reads the first pages of an image, which for the fuzzer's small inputs is all of it.
inline void read_image(ByteSource& source, uint64_t header) {
  std::vector<uint8_t> block(0x4000);
  for (uint64_t offset = 0; offset < 0x20000; offset += block.size()) {
    source.read(header + offset, block);
  }
}

}  // namespace objcscope::fuzz
