#include "objc4/class_rw_t.h"

#include "objc4/flags.h"

namespace objcscope {

class_rw_ext_t class_rw_ext_t::read(Runtime& runtime, uint64_t address) {
  return {.address = address,
          .ro = runtime.pointer(address),
          .methods = runtime.memory.u64(address + 8),
          .properties = runtime.memory.u64(address + 16),
          .protocols = runtime.memory.u64(address + 24)};
}

class_rw_t class_rw_t::read(Runtime& runtime, uint64_t address) {
  class_rw_t rw{.address = address, .flags = runtime.memory.u32(address)};
  const uint64_t ro_or_rw_ext = runtime.pointer(address + 8);
  uint64_t tree = address + 16;
  if (!runtime.layout.rw_has_ext) {
    // The fields that 781 moved out lie in place, in the same order.
    rw.ext = class_rw_ext_t::read(runtime, address + 8);
    rw.ext->address = 0;
    tree = address + 40;
  } else if ((ro_or_rw_ext & 1) != 0) {
    rw.ext = class_rw_ext_t::read(runtime, ro_or_rw_ext - 1);
  }
  rw.ro = rw.ext ? rw.ext->ro : ro_or_rw_ext;
  rw.firstSubclass = runtime.pointer(tree);
  rw.nextSiblingClass = runtime.pointer(tree + 8);
  return rw;
}

std::vector<std::string> class_rw_t::flag_names() const {
  // Bits 15 to 18 moved to the cache flags in 779.1, and have not been reused.
  static constexpr FlagName kNames[] = {{31, "RW_REALIZED"},
                                        {30, "RW_FUTURE"},
                                        {29, "RW_INITIALIZED"},
                                        {28, "RW_INITIALIZING"},
                                        {27, "RW_COPIED_RO"},
                                        {26, "RW_CONSTRUCTING"},
                                        {25, "RW_CONSTRUCTED"},
                                        {23, "RW_LOADED"},
                                        {22, "RW_INSTANCES_HAVE_ASSOCIATED_OBJECTS"},
                                        {21, "RW_HAS_INSTANCE_SPECIFIC_LAYOUT"},
                                        {20, "RW_FORBIDS_ASSOCIATED_OBJECTS"},
                                        {19, "RW_REALIZING"},
                                        {18, "RW_HAS_CXX_CTOR"},
                                        {17, "RW_HAS_CXX_DTOR"},
                                        {16, "RW_HAS_DEFAULT_AWZ"},
                                        {15, "RW_REQUIRES_RAW_ISA"},
                                        {2, "RW_NOPREOPT_SELS"},
                                        {1, "RW_NOPREOPT_CACHE"},
                                        {0, "RW_META"}};
  return objcscope::flag_names(flags, kNames);
}

}  // namespace objcscope
