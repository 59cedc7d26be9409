#include "objc4/protocol_map.h"

#include <algorithm>
#include <bit>

#include "objc4/NXMapTable.h"
#include "objc4/protocol_t.h"

namespace objcscope {

std::vector<uint64_t> read_protocol_map(Runtime& runtime) {
  const NXMapTable table = NXMapTable::read_indirect(runtime, runtime.require(Root::protocols));
  std::vector<uint64_t> protocols;
  for (const NXMapTable::MapPair& pair : table.pairs(runtime)) protocols.push_back(pair.value);
  return protocols;
}

bool may_be_protocol_map(Runtime& runtime, uint64_t address) {
  Memory& memory = runtime.memory;
  const uint64_t table = memory.readable(address) ? runtime.pointer(address) : 0;
  // It is on the heap, so a pointer into an image need not be followed.
  if (table < Memory::kPageSize || table % 16 != 0 || runtime.images.at(table)) return false;
  if (!memory.readable(table)) return false;
  const uint32_t count = memory.u32(table + 8);
  const uint64_t capacity = uint64_t{memory.u32(table + 12)} + 1;
  return count > 0 && count < capacity && std::has_single_bit(capacity);
}

bool looks_like_protocol_map(Runtime& runtime, uint64_t address) {
  constexpr size_t kMaxTried = 4;
  auto pairs = NXMapTable::read_indirect(runtime, address).pairs(runtime);
  pairs.resize(std::min(pairs.size(), kMaxTried));
  return std::ranges::all_of(pairs, [&](const NXMapTable::MapPair& pair) {
    const uint64_t name = protocol_t::read(runtime, pair.value).mangledName;
    return runtime.memory.string(pair.key) == runtime.memory.string(name);
  });
}

}  // namespace objcscope
