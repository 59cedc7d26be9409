#include "objc4/protocol_t.h"

namespace objcscope {

protocol_t protocol_t::read(Runtime& runtime, uint64_t address) {
  constexpr uint32_t kSizeWithClassProperties = 96;
  const bool whole = runtime.memory.u32(address + 64) >= kSizeWithClassProperties;
  return {.mangledName = runtime.pointer(address + 8),
          .protocols = runtime.pointer(address + 16),
          .instanceMethods = runtime.pointer(address + 24),
          .classMethods = runtime.pointer(address + 32),
          .optionalInstanceMethods = runtime.pointer(address + 40),
          .optionalClassMethods = runtime.pointer(address + 48),
          .instanceProperties = runtime.pointer(address + 56),
          .classProperties = whole ? runtime.pointer(address + 88) : 0};
}

}  // namespace objcscope
