#include "objc4/protocol_list_t.h"

#include "objc4/walk_array.h"

namespace objcscope {

std::vector<std::string> read_protocol_list(Runtime& runtime, uint64_t address) {
  std::vector<std::string> names;
  if (address == 0) return names;
  const uint64_t count = runtime.memory.u64(address);
  if (count > kMaxListEntries) {
    corrupt(address, "protocol list", "claims " + std::to_string(count) + " entries");
  }
  walk_array(runtime, {"a protocol list", address + 8, count, 8}, [&](uint64_t at, uint64_t) {
    const uint64_t name = runtime.pointer(runtime.pointer(at) + 8);
    runtime.memory.string(name);  // An entry without a name is no protocol.
    names.push_back(runtime.text(name));
  });
  return names;
}

}  // namespace objcscope
