#pragma once

#include "objc4/runtime.h"

namespace objcscope {

struct TaggedPointer {
  uint64_t cls;  ///< 0 if no class has registered this tag.
  uint32_t tag;
  uint64_t payload;
  int64_t signed_payload;
};

/// Decodes by the values that the runtime exports, since the scheme differs by platform and the
/// obfuscator and the tag order by process.
class TaggedPointers {
 public:
  explicit TaggedPointers(Runtime& runtime);

  bool is_tagged(uint64_t value) const { return mask_ != 0 && (value & mask_) == mask_; }
  TaggedPointer decode(uint64_t value);

 private:
  uint64_t symbol(const std::string& suffix);

  Runtime& runtime_;
  std::map<std::string, uint64_t> symbols_;
  uint64_t mask_ = 0;
};

}  // namespace objcscope
