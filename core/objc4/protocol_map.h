// The runtime's table of protocols by name. It has those made at run time, which are in no image,
// and lacks most of the shared cache's.
#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// The protocols' addresses. Throws missing_symbol if the table cannot be found.
std::vector<uint64_t> read_protocol_map(Runtime& runtime);

/// Whether the word there points to anything like an NXMapTable. It throws nothing.
bool may_be_protocol_map(Runtime& runtime, uint64_t address);
/// Whether that table's keys are the names that its values have as protocols.
bool looks_like_protocol_map(Runtime& runtime, uint64_t address);

}  // namespace objcscope
