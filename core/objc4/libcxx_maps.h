// The libc++ containers in which 756.2 keeps associations.
#pragma once

#include "objc4/runtime.h"

namespace objcscope::libcxx {

/// The address of each key and value pair. Both warn, and return what they could read, if
/// the nodes are damaged or disagree with the size.
std::vector<uint64_t> unordered_map_pairs(Runtime& runtime, uint64_t map);
std::vector<uint64_t> map_pairs(Runtime& runtime, uint64_t map);

bool looks_like_unordered_map(Runtime& runtime, uint64_t map);

}  // namespace objcscope::libcxx
