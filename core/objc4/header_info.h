#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// The header addresses of the images that the runtime has mapped, in its own order. Throws if
/// the list cannot be found or followed, and warns too in the second case.
std::vector<uint64_t> read_header_list(Runtime& runtime);

}  // namespace objcscope
