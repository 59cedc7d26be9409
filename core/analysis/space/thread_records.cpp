#include "analysis/space/thread_records.h"

namespace objcscope {

std::optional<uint32_t> thread_of(Stacks& stacks, const pthread_s& record) {
  const std::vector<Thread>& threads = stacks.threads();
  for (const Thread& thread : threads) {
    // LLDB counts the threads of a Mach-O core from 0 if the core does not give their ids.
    if (thread.os_id == record.thread_id && threads.front().os_id != 0) return thread.id;
  }
  for (const Thread& thread : threads) {
    const uint64_t sp = stacks.pointer({thread.id, 0}, "sp").value_or(0);
    if (record.stackbottom < sp && sp <= record.stackaddr) return thread.id;
  }
  return {};
}

}  // namespace objcscope
