#include "objc4/class_ro_t.h"

#include "objc4/flags.h"

namespace objcscope {

class_ro_t class_ro_t::read(Runtime& runtime, uint64_t address) {
  Memory& memory = runtime.memory;
  return {.address = address,
          .flags = memory.u32(address),
          .instanceStart = memory.u32(address + 4),
          .instanceSize = memory.u32(address + 8),
          .ivarLayout = runtime.pointer(address + 16),
          .name = runtime.pointer(address + 24),
          .baseMethods = memory.u64(address + 32),
          .baseProtocols = memory.u64(address + 40),
          .ivars = runtime.pointer(address + 48),
          .weakIvarLayout = runtime.pointer(address + 56),
          .baseProperties = memory.u64(address + 64)};
}

std::vector<std::string> class_ro_t::flag_names() const {
  static constexpr FlagName kNames[] = {{0, "RO_META"},
                                        {1, "RO_ROOT"},
                                        {2, "RO_HAS_CXX_STRUCTORS"},
                                        {4, "RO_HIDDEN"},
                                        {5, "RO_EXCEPTION"},
                                        {6, "RO_HAS_SWIFT_INITIALIZER"},
                                        {7, "RO_IS_ARC"},
                                        {8, "RO_HAS_CXX_DTOR_ONLY"},
                                        {9, "RO_HAS_WEAK_WITHOUT_ARC"},
                                        {10, "RO_FORBIDS_ASSOCIATED_OBJECTS"},
                                        {29, "RO_FROM_BUNDLE"},
                                        {30, "RO_FUTURE"},
                                        {31, "RO_REALIZED"}};
  return objcscope::flag_names(flags, kNames);
}

}  // namespace objcscope
