#include "objc4/SideTable.h"

#include "objc4/DenseMap.h"
#include "objc4/walk_array.h"

namespace objcscope {
namespace {

DenseMap read_refcnts(Runtime& runtime, uint64_t stripe) {
  return DenseMap::read(runtime, stripe + 8, 16, KeyForm::negated);
}

struct weak_table_t {
  uint64_t entries;
  uint64_t mask;
  uint64_t max_displacement;
};

weak_table_t read_weak_table(Runtime& runtime, uint64_t stripe) {
  const weak_table_t table{runtime.pointer(stripe + 32), runtime.memory.u64(stripe + 48),
                           runtime.memory.u64(stripe + 56)};
  if (table.mask >= kMaxTableBuckets || (table.mask & (table.mask + 1)) != 0 ||
      table.max_displacement > table.mask) {
    corrupt(
        stripe + 32, "weak table",
        "has the mask " + hex(table.mask) + " and the displacement " + hex(table.max_displacement));
  }
  return table;
}

}  // namespace

void SideTable::check_stripe(Runtime& runtime, uint64_t address) {
  read_refcnts(runtime, address);
  read_weak_table(runtime, address);
}

SideTable::SideTable(Runtime& runtime, uint64_t object) : runtime_(runtime), object_(object) {
  const uint64_t stripe = (object >> 4 ^ object >> 9) % runtime.layout.side_table_stripes;
  address_ = runtime.require(Root::side_tables) + stripe * kSize;
  if (runtime.memory.u32(address_) != 0) {
    runtime.report.warn(
        ErrorKind::caution,
        "the side table at " + hex(address_) + " is locked, and may be half changed", address_);
  }
}

SideTable::Refcount SideTable::refcount() const {
  const auto bucket = read_refcnts(runtime_, address_).find(runtime_, object_);
  const uint64_t word = bucket ? runtime_.memory.u64(bucket->value) : 0;
  return {word << 1 >> 3, (word & 1) != 0, (word & 2) != 0, word >> 63 != 0};
}

std::optional<uint64_t> SideTable::weak_entry() const {
  const auto [entries, mask, max_displacement] = read_weak_table(runtime_, address_);
  if (entries == 0) return {};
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
  uint64_t claimed = count;
  if ((runtime_.memory.u64(*entry + 16) & 3) == 2) {  // Out of line.
    slots = runtime_.pointer(*entry + 8);
    const uint64_t mask = runtime_.memory.u64(*entry + 24);
    if (mask >= kMaxTableBuckets) corrupt(*entry, "weak entry", "has the mask " + hex(mask));
    count = mask + 1;
    claimed = runtime_.memory.u64(*entry + 16) >> 2;
    runtime_.memory.prefetch(slots, count * 8);
  }
  walk_array(runtime_, {"weak references", slots, count, 8}, [&](uint64_t at, uint64_t) {
    const uint64_t hidden = runtime_.memory.u64(at);
    if (hidden == 0) return;
    if (referrers.size() > claimed) corrupt(*entry, "weak entry", "holds more than it claims");
    referrers.push_back(-hidden);
  });
  return referrers;
}

}  // namespace objcscope
