#pragma once

#include "objc4/objc_class.h"

namespace objcscope {

struct bucket_t {
  uint32_t index;
  uint64_t sel;
  uint64_t imp;
};

struct cache_t {
  uint64_t cls;
  uint64_t buckets = 0;
  uint32_t capacity = 0;
  uint32_t occupied = 0;
  uint16_t flags = 0;  ///< 0 in 756.2, which keeps them in class_rw_t.
  bool preoptimized = false;

  static cache_t read(Runtime& runtime, const objc_class& cls);
  /// A full scan, which does not depend on the platform's hash or probe direction.
  std::vector<bucket_t> entries(Runtime& runtime) const;
};

}  // namespace objcscope
