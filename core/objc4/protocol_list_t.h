#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// The protocols' names. Images carry duplicates of a protocol, so only the name identifies one.
std::vector<std::string> read_protocol_list(Runtime& runtime, uint64_t address);

}  // namespace objcscope
