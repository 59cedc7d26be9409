#include "objc4/ClassHashTable.h"

#include <algorithm>

namespace objcscope {
namespace {

constexpr uint32_t kOptVersion = 16;  // Of objc_opt_t, from 838.
constexpr uint64_t kHeaderSize = 32 + 256 * 4;
constexpr uint64_t kMaxCacheSize = uint64_t{1} << 36;

uint64_t offset_from(Memory& memory, uint64_t base, uint64_t field) {
  return base + static_cast<uint64_t>(int64_t{memory.get<int32_t>(field)});
}

/// One class, or where the several with one name are listed.
struct ObjectData {
  uint64_t bits;

  bool is_duplicate() const { return (bits & 1) != 0; }
  uint64_t offset_or_index() const { return bits << 16 >> 17; }
  uint64_t image_or_count() const { return bits >> 48; }
};

struct Row {
  uint64_t name;
  uint64_t offset;
};

// The hash is perfect, so every bucket is one name or none, and a scan needs no hashing.
std::vector<Row> loaded_rows(Runtime& runtime, uint64_t table, uint64_t header_info_rws) {
  Memory& memory = runtime.memory;
  const uint64_t capacity = memory.u32(table + 4);
  const uint64_t mask = memory.u32(table + 16);
  if (capacity > kMaxTableBuckets || mask > kMaxTableBuckets)
    corrupt(table, "class table", "is too large");
  const uint64_t names = table + kHeaderSize + mask + 1 + capacity;
  const uint64_t objects = names + capacity * 4;
  const uint64_t duplicates = objects + capacity * 8 + 4;
  memory.prefetch(names, duplicates - names);
  const uint64_t duplicate_count = memory.u32(duplicates - 4);
  const uint64_t images = memory.u32(header_info_rws);
  const uint64_t stride = memory.u32(header_info_rws + 4);

  std::vector<Row> rows;
  uint64_t occupied = 0;
  uint64_t visits = 0;
  for (uint64_t i = 0; i < capacity; ++i) {
    runtime.report.step("reading the shared cache's classes", i, capacity);
    if (memory.u32(names + i * 4) == 0) continue;
    ++occupied;
    const auto add = [&](ObjectData data) {
      if (data.is_duplicate() || data.image_or_count() >= images || ++visits > kMaxTableBuckets)
        corrupt(table, "class table", "has an entry that is no class");
      if ((memory.u64(header_info_rws + 8 + data.image_or_count() * stride) & 1) != 0)
        rows.push_back({offset_from(memory, table, names + i * 4), data.offset_or_index()});
    };
    const ObjectData data{memory.u64(objects + i * 8)};
    if (!data.is_duplicate()) {
      add(data);
      continue;
    }
    if (data.offset_or_index() + data.image_or_count() > duplicate_count)
      corrupt(table, "class table", "has duplicates outside its list of them");
    for (uint64_t k = 0; k < data.image_or_count(); ++k)
      add({memory.u64(duplicates + (data.offset_or_index() + k) * 8)});
  }
  if (occupied != memory.u32(table + 8))
    corrupt(table, "class table", "does not hold the entries it claims");
  return rows;
}

// An entry's `cls` still counts from the start of the cache.
std::vector<ClassHashTable::Entry> loaded_entries(Runtime& runtime, uint64_t opt, uint64_t table) {
  Memory& memory = runtime.memory;
  const std::vector<Row> rows = loaded_rows(runtime, table, offset_from(memory, opt, opt + 24));
  std::vector<Memory::Range> names;
  names.reserve(rows.size());
  for (const Row& row : rows) names.push_back({row.name, 1});
  memory.prefetch(names);
  std::vector<ClassHashTable::Entry> entries;
  entries.reserve(rows.size());
  for (const Row& row : rows) entries.push_back({memory.string(row.name), row.offset});
  return entries;
}

}  // namespace

ClassHashTable ClassHashTable::read(Runtime& runtime, uint64_t nsobject) {
  Memory& memory = runtime.memory;
  const Section* opt = runtime.has_shared_cache()
                           ? runtime.images.section(*runtime.libobjc.image, "objc_opt_ro")
                           : nullptr;
  if (opt == nullptr || memory.u32(opt->address) != kOptVersion ||
      memory.u32(opt->address + 24) == 0 || memory.u32(opt->address + 32) == 0) {
    throw Error(ErrorKind::unsupported, "the shared cache has no class table of a known format");
  }
  const uint64_t table = offset_from(memory, opt->address, opt->address + 32);
  ClassHashTable result{.loaded = loaded_entries(runtime, opt->address, table)};

  const auto anchor = std::ranges::find(result.loaded, "NSObject", &Entry::name);
  if (anchor == result.loaded.end()) corrupt(table, "class table", "lacks NSObject");
  const uint64_t base = nsobject - anchor->cls;
  if (!memory.string(base, 16).starts_with("dyld_v1"))
    corrupt(table, "class table", "does not lead to the shared cache's header");
  result.cache = {base, memory.u64(base + 0xe8)};  // sharedRegionSize
  for (Entry& entry : result.loaded) entry.cls += base;
  if (result.cache.size > kMaxCacheSize ||
      !std::ranges::all_of(result.loaded, [&](const Entry& e) { return result.covers(e.cls); })) {
    corrupt(table, "class table", "has classes outside the shared cache");
  }
  return result;
}

std::vector<ClassHashTable::Entry> ClassHashTable::protocols(Runtime& runtime) const {
  const uint64_t opt = runtime.images.section(*runtime.libobjc.image, "objc_opt_ro")->address;
  if (runtime.memory.u32(opt + 36) == 0)
    throw Error(ErrorKind::unsupported, "the shared cache has no table of protocols");
  const uint64_t table = offset_from(runtime.memory, opt, opt + 36);
  std::vector<Entry> entries = loaded_entries(runtime, opt, table);
  for (Entry& entry : entries) {
    entry.cls += cache.address;
    if (!covers(entry.cls)) corrupt(table, "protocol table", "leads outside the shared cache");
  }
  return entries;
}

}  // namespace objcscope
