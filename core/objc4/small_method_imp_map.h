// Small method lists are read-only, so the runtime keeps their replaced IMPs in this side map.
#pragma once

#include <unordered_map>

#include "objc4/runtime.h"

namespace objcscope {

/// From a method's address to its IMP. Throws if the map cannot be found or read.
std::unordered_map<uint64_t, uint64_t> read_small_method_imp_map(Runtime& runtime);
bool looks_like_small_method_imp_map(Runtime& runtime, uint64_t address);

}  // namespace objcscope
