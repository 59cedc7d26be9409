#include "objc4/ivar_list_t.h"

#include "objc4/list_array_tt.h"
#include "objc4/walk_array.h"

namespace objcscope {

std::vector<ivar_t> read_ivar_list(Runtime& runtime, uint64_t address) {
  std::vector<ivar_t> ivars;
  if (address == 0) return ivars;
  const auto list = entsize_list_tt::read(runtime, address, 32);
  walk_array(runtime, {"an ivar list", list.entry(0), list.count, list.entsize},
             [&](uint64_t at, uint64_t) {
               const uint64_t offset = runtime.pointer(at);
               if (offset == 0) return;
               ivars.push_back({.offset = runtime.memory.u32(offset),
                                .name = runtime.pointer(at + 8),
                                .type = runtime.pointer(at + 16),
                                .size = runtime.memory.u32(at + 28)});
             });
  return ivars;
}

std::vector<uint64_t> read_ivar_layout(Runtime& runtime, const class_ro_t& ro, uint64_t layout) {
  std::vector<uint64_t> offsets;
  if (layout == 0) return offsets;
  // Each byte skips its high nibble of words and marks its low one, from the class's first word.
  uint64_t word = (uint64_t{ro.instanceStart} + 7) / 8;
  for (const char each : runtime.memory.string(layout)) {
    const auto run = static_cast<uint8_t>(each);
    word += run >> 4;
    for (int i = 0; i < (run & 15); ++i) offsets.push_back(word++ * 8);
  }
  return offsets;
}

}  // namespace objcscope
