#include "objc4/SyncData.h"

namespace objcscope {
namespace {

constexpr uint64_t kSyncStripeSize = 64;
constexpr uint32_t kMaxSyncLocks = 1 << 16;

}  // namespace

bool SyncData::locks_initialize(const Layout& layout) {
  return parse_version(layout.release->tag) >= parse_version("906");
}

SyncData SyncData::read(Runtime& runtime, uint64_t address) {
  Memory& memory = runtime.memory;
  if (address % 16 != 0) corrupt(address, "@synchronized lock", "is misaligned");
  const bool has_kind = locks_initialize(runtime.layout);
  const uint32_t kind = has_kind ? memory.u32(address + 16) : 1;
  const uint64_t counts = address + (has_kind ? 20 : 16);
  const SyncData data{address,
                      -memory.u64(address + 8),
                      kind == 2 ? SyncKind::initialize : SyncKind::synchronized,
                      memory.u32(counts),
                      memory.u32(counts + 4),
                      memory.u32(counts + 8) + 1};
  if ((kind != 1 && kind != 2) || data.threads > kMaxSyncLocks) {
    corrupt(address, "@synchronized lock",
            "has the kind " + std::to_string(kind) + " and " + std::to_string(data.threads) +
                " threads");
  }
  return data;
}

std::optional<std::vector<SyncData>> SyncData::all(Runtime& runtime) {
  auto table = runtime.libobjc.symbol("_ZL10sDataLists");
  if (!table) table = runtime.libobjc.symbol("sDataLists");
  if (!table) return {};
  std::vector<SyncData> used;
  std::unordered_set<uint64_t> seen;
  for (uint64_t stripe = 0; stripe < runtime.layout.side_table_stripes; ++stripe) {
    runtime.report.attempt("the table of @synchronized locks", [&] {
      for (uint64_t at = runtime.pointer(*table + stripe * kSyncStripeSize); at != 0;
           at = runtime.pointer(at)) {
        runtime.report.step("reading locks", seen.size(), 0);
        if (!seen.insert(at).second || seen.size() > kMaxSyncLocks)
          corrupt(at, "list of locks", "never ends");
        if (const SyncData data = read(runtime, at); data.threads > 0) used.push_back(data);
      }
    });
  }
  return used;
}

std::vector<SyncData> SyncData::of_thread(Runtime& runtime, const pthread_s& thread) {
  std::vector<SyncData> locks;
  if (const uint64_t first = runtime.pointer(thread.slot(pthread_s::Slot::sync_data)))
    locks.push_back(read(runtime, first));
  const uint64_t data = runtime.pointer(thread.slot(pthread_s::Slot::objc_data));
  const uint64_t cache = data != 0 ? runtime.pointer(data + 8) : 0;
  if (cache == 0) return locks;
  const uint32_t used = runtime.memory.u32(cache + 4);
  if (used > std::min(runtime.memory.u32(cache), kMaxSyncLocks))
    corrupt(cache, "thread's list of locks", "claims " + std::to_string(used) + " entries");
  for (uint64_t i = 0; i < used; ++i) {
    runtime.report.step("reading locks", i, used);
    locks.push_back(read(runtime, runtime.pointer(cache + 8 + 16 * i)));
  }
  return locks;
}

}  // namespace objcscope
