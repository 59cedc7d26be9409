// Which of the debugger's threads each pthread_t belongs to. A core has no register that says so.
#pragma once

#include "analysis/space/stacks.h"
#include "objc4/pthread_s.h"

namespace objcscope {

/// The debugger's number for that thread, if it lists it.
std::optional<uint32_t> thread_of(Stacks& stacks, const pthread_s& record);

}  // namespace objcscope
