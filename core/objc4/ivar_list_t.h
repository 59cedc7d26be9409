#pragma once

#include "objc4/class_ro_t.h"

namespace objcscope {

struct ivar_t {
  uint32_t offset;  ///< Until the class is realized, it may yet slide.
  uint64_t name;
  uint64_t type;
  uint32_t size;
};

/// Leaves out anonymous bitfields, which have no offset.
std::vector<ivar_t> read_ivar_list(Runtime& runtime, uint64_t address);
/// The offsets of the words that `layout`, a strong or weak ivar layout of `ro`, marks.
std::vector<uint64_t> read_ivar_layout(Runtime& runtime, const class_ro_t& ro, uint64_t layout);

}  // namespace objcscope
