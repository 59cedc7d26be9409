#include "objc4/cache_t.h"

#include "objc4/walk_array.h"

namespace objcscope {
namespace {

constexpr uint32_t kMaxCapacity = 1 << 20;
constexpr uint64_t kCacheBucketSize = 16;
constexpr uint64_t kEndMarker = 1;

// The shared cache's builder writes these on devices; a header directly precedes the entries.
void read_preopt_header(Runtime& runtime, cache_t& cache, uint64_t word) {
  cache.preoptimized = true;
  cache.buckets = runtime.strip(word) & runtime.layout.cache_buckets_mask & ~uint64_t{1};
  const uint64_t hash = cache.buckets - runtime.layout.preopt_header_size / 2;
  cache.capacity = (runtime.memory.get<uint16_t>(hash) >> 5U) + 1;
  cache.occupied = runtime.memory.get<uint16_t>(hash + 2) & 0x3fffU;
}

std::optional<bucket_t> preopt_entry(Runtime& runtime, const cache_t& cache, uint32_t index) {
  const auto word = runtime.memory.get<int64_t>(cache.buckets + uint64_t{index} * 8);
  const auto bits = static_cast<uint64_t>(word);
  const bool packed = runtime.layout.preopt_packed_entries;
  const uint64_t selector = packed ? bits >> 38 : bits & 0xffffffff;
  if (selector == (packed ? 0x3ffffff : 0xffffffff)) return {};
  // The 38-bit offset is signed and in units of 4; 818.2's is unsigned and in bytes.
  const uint64_t imp =
      packed ? static_cast<uint64_t>(static_cast<int64_t>(bits << 26) >> 24) : bits >> 32;
  return {{index, runtime.selector_base() + selector, cache.cls - imp}};
}

std::optional<bucket_t> dynamic_entry(Runtime& runtime, const cache_t& cache, uint32_t index) {
  const Layout& layout = runtime.layout;
  const uint64_t at = cache.buckets + index * kCacheBucketSize;
  const uint64_t sel_offset = layout.arch == Arch::arm64 ? 8 : 0;
  const uint64_t sel = runtime.pointer(at + sel_offset);
  if (sel <= kEndMarker) return {};
  uint64_t imp = runtime.memory.u64(at + 8 - sel_offset);
  if (layout.cache_xors_imps && !layout.arm64e && imp != 0) imp ^= cache.cls;
  return {{index, sel, runtime.strip(imp)}};
}

}  // namespace

cache_t cache_t::read(Runtime& runtime, const objc_class& cls) {
  const Layout& layout = runtime.layout;
  Memory& memory = runtime.memory;
  cache_t cache{cls.address};
  if (!cls.is_realized()) return cache;  // Until then, the fields may hold a pointer instead.

  const uint64_t word = memory.u64(cls.address + objc_class::kCacheOffset);
  if (layout.cache_flags_offset != 0) {
    cache.flags = memory.get<uint16_t>(cls.address + layout.cache_flags_offset);
  }
  if (layout.platform == Platform::device && layout.preopt_header_size != 0 && (word & 1) != 0) {
    read_preopt_header(runtime, cache, word);
    return cache;
  }
  const bool outlined = layout.cache_buckets_mask == 0;
  const uint64_t mask = outlined ? memory.u32(cls.address + 24) : word >> 48;
  if (mask >= kMaxCapacity || (mask & (mask + 1)) != 0) {
    corrupt(cls.address + objc_class::kCacheOffset, "cache", "has the mask " + hex(mask));
  }
  cache.buckets = outlined ? runtime.strip(word) : word & layout.cache_buckets_mask;
  cache.capacity = mask == 0 ? 0 : static_cast<uint32_t>(mask + 1);
  const uint64_t occupied = cls.address + layout.cache_occupied_offset;
  cache.occupied =
      layout.cache_flags_offset == 0 ? memory.u32(occupied) : memory.get<uint16_t>(occupied);
  return cache;
}

std::vector<bucket_t> cache_t::entries(Runtime& runtime) const {
  std::vector<bucket_t> found;
  const Array array{"the method cache", buckets, capacity, preoptimized ? 8 : kCacheBucketSize};
  if (preoptimized) runtime.selector_base();  // Without it no entry can be read.
  runtime.memory.prefetch(buckets, array.count * array.stride);
  walk_array(runtime, array, [&](uint64_t, uint64_t index) {
    const auto read_entry = preoptimized ? preopt_entry : dynamic_entry;
    if (const auto entry = read_entry(runtime, *this, static_cast<uint32_t>(index))) {
      found.push_back(*entry);
    }
  });
  // A thread that fills a bucket counts it afterwards. On a device, a preoptimised class has its
  // count before it has a cache.
  const bool counted = found.size() - occupied <= 1 ||
                       (capacity == 0 && runtime.layout.platform == Platform::device);
  const auto is_method = [&](const bucket_t& each) {
    return runtime.may_be_code(each.imp) && runtime.memory.readable(each.sel);
  };
  if (!runtime.layout.published && (!counted || (!found.empty() && !is_method(found[0])) ||
                                    (!found.empty() && !is_method(found.back())))) {
    throw Error(ErrorKind::unsupported,
                "unavailable, because the method cache has a layout that objcscope does not know",
                cls);
  }
  return found;
}

}  // namespace objcscope
