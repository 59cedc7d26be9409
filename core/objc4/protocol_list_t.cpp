#include "objc4/protocol_list_t.h"

namespace objcscope {

std::vector<std::string> read_protocol_list(Runtime& runtime, uint64_t address) {
  std::vector<std::string> names;
  if (address == 0) return names;
  const uint64_t count = runtime.memory.u64(address);
  if (count > kMaxListEntries) {
    corrupt(address, "protocol list", "claims " + std::to_string(count) + " entries");
  }
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t protocol = runtime.pointer(address + 8 + i * 8);
    names.push_back(runtime.text(runtime.pointer(protocol + 8)));
  }
  return names;
}

}  // namespace objcscope
