// Each thread's stack of autorelease pools.
#pragma once

#include "analysis/inspector/inspector.h"
#include "objc4/AutoreleasePoolPage.h"

namespace objcscope {

struct PoolStack {
  std::optional<uint32_t> thread;  ///< The debugger's number.
  bool is_main = false;
  /// Oldest first, with an entry for no object at the start of each pool.
  std::vector<AutoreleasePoolPage::Entry> entries;
};

/// Those of the threads that have a pool, or have autoreleased something without one.
std::vector<PoolStack> pool_stacks(Inspector& inspector);

}  // namespace objcscope
