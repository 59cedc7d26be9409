// The __crash_info section, in which a system library leaves its last words for the crash report.
#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// The lines that `image` has left there, oldest first. libobjc adds to them all through a run, so
/// only the last is sure to be about a crash.
std::vector<std::string> crash_messages(Runtime& runtime, size_t image);

}  // namespace objcscope
