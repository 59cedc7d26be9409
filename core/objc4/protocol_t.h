#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// Each image that uses a protocol carries its own copy, with the methods that it was compiled
/// with.
struct protocol_t {
  uint64_t mangledName;
  uint64_t protocols;
  uint64_t instanceMethods;
  uint64_t classMethods;
  uint64_t optionalInstanceMethods;
  uint64_t optionalClassMethods;
  uint64_t instanceProperties;
  uint64_t classProperties;  ///< 0 if it was compiled before there were any.

  static protocol_t read(Runtime& runtime, uint64_t address);
};

}  // namespace objcscope
