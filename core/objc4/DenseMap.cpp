#include "objc4/DenseMap.h"

#include "objc4/walk_array.h"

namespace objcscope {

uint32_t ptr_hash(uint64_t pointer) {
  const uint64_t product = (pointer ^ pointer >> 4) * 0x8a970be7488fda55;
  return static_cast<uint32_t>(product ^ __builtin_bswap64(product));
}

DenseMap DenseMap::read(Runtime& runtime, uint64_t address, uint32_t bucket_size, KeyForm form) {
  const DenseMap map{.address = address,
                     .buckets = runtime.pointer(address),
                     .entries = runtime.memory.u32(address + 8),
                     .tombstones = runtime.memory.u32(address + 12),
                     .capacity = runtime.memory.u32(address + 16),
                     .bucket_size = bucket_size,
                     .form = form};
  if ((map.capacity & (map.capacity - 1)) != 0 || map.capacity > kMaxTableBuckets ||
      uint64_t{map.entries} + map.tombstones > map.capacity) {
    corrupt(address, "DenseMap",
            "claims " + std::to_string(map.entries) + " entries in " +
                std::to_string(map.capacity) + " buckets");
  }
  return map;
}

DenseMap::Bucket DenseMap::bucket(Runtime& runtime, uint32_t index) const {
  const uint64_t at = buckets + uint64_t{index} * bucket_size;
  const uint64_t stored = runtime.memory.u64(at);
  // Undisguised, both forms mark an empty bucket with -1 and a tombstone with -2.
  const uint64_t key = form == KeyForm::negated ? -stored : stored;
  auto state = BucketState::live;
  if (key == ~uint64_t{0}) state = BucketState::empty;
  if (key == ~uint64_t{1}) state = BucketState::tombstone;
  return {index, state, stored, key, at + 8};
}

std::optional<DenseMap::Bucket> DenseMap::find(Runtime& runtime, uint64_t key) const {
  uint32_t index = ptr_hash(key);
  for (uint32_t step = 1; step <= capacity; index += step++) {
    const Bucket candidate = bucket(runtime, index & (capacity - 1));
    if (candidate.state == BucketState::empty) return {};
    if (candidate.state == BucketState::live && candidate.key == key) return candidate;
  }
  // The runtime grows a table before it fills, so that every probe ends.
  if (capacity != 0) corrupt(address, "DenseMap", "has no empty bucket");
  return {};
}

std::vector<DenseMap::Bucket> DenseMap::live(Runtime& runtime) const {
  std::vector<Bucket> found;
  runtime.memory.prefetch({{extent()}});
  runtime.report.attempt("a hash table", [&] {
    const auto mismatch = [&] {
      corrupt(address, "DenseMap",
              "does not hold the " + std::to_string(entries) + " entries it claims");
    };
    const Array array{"a hash table", buckets, capacity, bucket_size};
    const bool whole = walk_array(runtime, array, [&](uint64_t, uint64_t index) {
      const Bucket each = bucket(runtime, static_cast<uint32_t>(index));
      if (each.state != BucketState::live) return;
      // An insertion fills its bucket before or after it counts it.
      if (found.size() > entries) mismatch();
      found.push_back(each);
    });
    if (whole && found.size() != entries) mismatch();
  });
  return found;
}

bool DenseMap::is_consistent(Runtime& runtime) const {
  uint32_t live_count = 0;
  uint32_t dead_count = 0;
  for (uint32_t i = 0; i < capacity && live_count <= entries; ++i) {
    const BucketState state = bucket(runtime, i).state;
    live_count += state == BucketState::live ? 1 : 0;
    dead_count += state == BucketState::tombstone ? 1 : 0;
  }
  return live_count == entries && dead_count == tombstones;
}

}  // namespace objcscope
