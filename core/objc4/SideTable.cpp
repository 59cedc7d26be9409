#include "objc4/SideTable.h"

#include "objc4/DenseMap.h"

namespace objcscope {

SideTable::SideTable(Runtime& runtime, uint64_t object) : runtime_(runtime), object_(object) {
  const uint64_t stripe = (object >> 4 ^ object >> 9) % runtime.layout.side_table_stripes;
  address_ = runtime.require(Root::side_tables) + stripe * 64;
  if (runtime.memory.u32(address_) != 0) {
    runtime.report.warn(
        ErrorKind::caution,
        "the side table at " + hex(address_) + " is locked, and may be half changed", address_);
  }
}

SideTable::Refcount SideTable::refcount() const {
  const auto refcnts = DenseMap::read(runtime_, address_ + 8, 16, KeyForm::negated);
  const auto bucket = refcnts.find(runtime_, object_);
  const uint64_t word = bucket ? runtime_.memory.u64(bucket->value) : 0;
  return {word << 1 >> 3, (word & 1) != 0, (word & 2) != 0, word >> 63 != 0};
}

std::optional<uint64_t> SideTable::weak_entry() const {
  const uint64_t entries = runtime_.pointer(address_ + 32);
  if (entries == 0) return {};
  const uint64_t mask = runtime_.memory.u64(address_ + 48);
  const uint64_t max_displacement = runtime_.memory.u64(address_ + 56);
  if (mask >= kMaxTableBuckets || max_displacement > mask) {
    corrupt(address_ + 32, "weak table", "has the mask " + hex(mask));
  }
  // Removal leaves no tombstone, so an empty slot does not end the search.
  for (uint64_t step = 0; step <= max_displacement; ++step) {
    const uint64_t entry = entries + ((ptr_hash(object_) + step) & mask) * 40;
    if (runtime_.memory.u64(entry) == -object_) return entry;
  }
  return {};
}

std::vector<uint64_t> SideTable::weak_referrers() const {
  std::vector<uint64_t> referrers;
  const auto entry = weak_entry();
  if (!entry) return referrers;
  uint64_t slots = *entry + 8;
  uint64_t count = 4;
  if ((runtime_.memory.u64(*entry + 16) & 3) == 2) {  // Out of line.
    slots = runtime_.pointer(*entry + 8);
    const uint64_t mask = runtime_.memory.u64(*entry + 24);
    if (mask >= kMaxTableBuckets) corrupt(*entry, "weak entry", "has the mask " + hex(mask));
    count = mask + 1;
    runtime_.memory.prefetch(slots, count * 8);
  }
  for (uint64_t i = 0; i < count; ++i) {
    if (const uint64_t hidden = runtime_.memory.u64(slots + i * 8)) referrers.push_back(-hidden);
  }
  return referrers;
}

}  // namespace objcscope
