// The containers of lists: a single list, an array of them, or a relative list-of-lists.
#pragma once

#include "objc4/objc_class.h"

namespace objcscope {

/// In the order of class_rw_ext_t.
enum class ListKind { methods, properties, protocols };

/// The bits of a method list's first word that are not its entry size.
constexpr uint32_t kMethodListFlagMask = 0xffff0003;

/// The header that method, property and ivar lists and lists-of-lists share.
struct entsize_list_tt {
  uint64_t address;
  uint32_t flags;
  uint32_t entsize;
  uint32_t count;

  /// Throws if the count or the entry size is absurd. Empty lists may have any entry size.
  static entsize_list_tt read(Runtime& runtime, uint64_t address, uint32_t smallest_entry,
                              uint32_t flag_mask = 0);
  uint64_t entry(uint32_t index) const { return address + 8 + uint64_t{index} * entsize; }
  Memory::Range extent() const { return {address, entry(count) - address}; }
};

/// Appends a class's lists in search order. A method list pointer keeps its bit 63. What was read
/// before an Error stays in `lists`.
void read_lists(Runtime& runtime, const objc_class& cls, ListKind kind,
                std::vector<uint64_t>& lists);
/// Finds where a changed class has its lists of this kind, and gives the verdict on that.
int64_t prove_lists(Runtime& runtime, ListKind kind);
/// The list that the compiler gave the class, or 0.
uint64_t base_list(Runtime& runtime, const class_ro_t& ro, ListKind kind);
/// Whether read_lists has an array or a list of lists to read.
bool has_several_lists(Runtime& runtime, const objc_class& cls, ListKind kind);
/// Where read_lists will look first, for prefetching.
uint64_t list_container(Runtime& runtime, const objc_class& cls, ListKind kind);

}  // namespace objcscope
