#include "objc4/protocol_list_t.h"

#include "objc4/walk_array.h"

namespace objcscope {

std::vector<uint64_t> read_protocol_refs(Runtime& runtime, uint64_t address) {
  std::vector<uint64_t> protocols;
  if (address == 0) return protocols;
  const uint64_t count = runtime.memory.u64(address);
  if (count > kMaxListEntries) {
    corrupt(address, "protocol list", "claims " + std::to_string(count) + " entries");
  }
  walk_array(runtime, {"a protocol list", address + 8, count, 8}, [&](uint64_t at, uint64_t) {
    const uint64_t protocol = runtime.pointer(at);
    runtime.memory.string(runtime.pointer(protocol + 8));  // Without a name it is no protocol.
    protocols.push_back(protocol);
  });
  return protocols;
}

std::vector<std::string> read_protocol_list(Runtime& runtime, uint64_t address) {
  std::vector<std::string> names;
  for (const uint64_t protocol : read_protocol_refs(runtime, address))
    names.push_back(runtime.text(runtime.pointer(protocol + 8)));
  return names;
}

}  // namespace objcscope
