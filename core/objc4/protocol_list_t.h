#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// The addresses of the protocols.
std::vector<uint64_t> read_protocol_refs(Runtime& runtime, uint64_t address);
/// The protocols' names. Images carry duplicates of a protocol, so only the name identifies one.
std::vector<std::string> read_protocol_list(Runtime& runtime, uint64_t address);

}  // namespace objcscope
