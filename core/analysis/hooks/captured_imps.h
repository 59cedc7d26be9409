// For a hook that asks an object or another block for the code to call, as RSSwizzle's do.
#pragma once

#include "analysis/inspector/inspector.h"

namespace objcscope {

/// The IMPs among what these blocks and objects hold, directly or through a few more.
std::vector<uint64_t> captured_imps(Inspector& inspector, std::vector<uint64_t> holders);

}  // namespace objcscope
