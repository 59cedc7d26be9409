#pragma once

#include "analysis/threads/lock_graph.h"
#include "analysis/threads/thread_place.h"

namespace objcscope {

struct LocksResult {
  std::vector<LockInfo> locks;       ///< Every lock in use, those with most waiters first.
  std::vector<Deadlock> deadlocks;   ///< Each cycle of threads that wait for one another.
  std::vector<ThreadPlace> threads;  ///< Where each holder and each waiter stands.
  OBJCSCOPE_FIELDS(LocksResult, locks, deadlocks, threads)
};
LocksResult query_locks(Inspector& inspector);

}  // namespace objcscope
