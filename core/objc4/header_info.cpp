#include "objc4/header_info.h"

#include <unordered_set>

namespace objcscope {
namespace {

// The word that holds the next record. The shared cache's records are read-only, so theirs lie in
// a table of their own, at the same index.
uint64_t header_info_rw(Runtime& runtime, uint64_t record) {
  Memory& memory = runtime.memory;
  if (const Section* opt = runtime.images.section(*runtime.libobjc.image, "objc_opt_ro")) {
    const auto table = [&](uint64_t field) {
      return opt->address +
             static_cast<uint64_t>(int64_t{memory.get<int32_t>(opt->address + field)});
    };
    const uint64_t records = table(12);
    const uint64_t size = records == opt->address ? 0 : memory.u32(records + 4);
    if (size != 0 && record > records && (record - records - 8) / size < memory.u32(records)) {
      return table(24) + 8 + (record - records - 8) / size * 8;
    }
  }
  return record + runtime.layout.header_info_size;
}

}  // namespace

std::vector<uint64_t> read_header_list(Runtime& runtime) {
  std::vector<uint64_t> headers;
  std::unordered_set<uint64_t> seen;
  const uint64_t first_header = runtime.require(Root::first_header);
  try {
    for (uint64_t record = runtime.pointer(first_header); record != 0;
         record = runtime.pointer(header_info_rw(runtime, record)) & ~uint64_t{3}) {
      if (!seen.insert(record).second || seen.size() > kMaxListsPerClass) {
        corrupt(record, "header_info", "is in a cycle");
      }
      headers.push_back(record + runtime.memory.u64(record));
    }
  } catch (const Error& error) {
    // Callers have another source for the order, which is better than a part of this one.
    runtime.report.warn("the runtime's list of images", error);
    throw;
  }
  return headers;
}

}  // namespace objcscope
