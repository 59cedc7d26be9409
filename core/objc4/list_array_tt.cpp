#include "objc4/list_array_tt.h"

#include <algorithm>
#include <unordered_set>

#include "objc4/walk_array.h"

namespace objcscope {
namespace {

constexpr uint32_t kMaxEntrySize = 256;

uint64_t field(const class_ro_t& ro, ListKind kind) {
  if (kind == ListKind::methods) return ro.baseMethods;
  return kind == ListKind::properties ? ro.baseProperties : ro.baseProtocols;
}

// Where a class_rw_ext_t has the lists of one kind, counted from the field after `ro`.
struct ListsField {
  int64_t offset;
  uint64_t read(Runtime& runtime, const class_rw_ext_t& ext) const {
    return runtime.memory.u64(ext.lists + static_cast<uint64_t>(offset));
  }
  std::string describe() const {
    return std::to_string(offset + 8) + " bytes after class_ro_t's address";
  }
};

ListsField usual_field(ListKind kind) { return {8 * static_cast<int64_t>(kind)}; }

// For a prefetch, which need not be right.
uint64_t likely_word(Runtime& runtime, const objc_class& cls, ListKind kind) {
  if (!cls.rw || !cls.rw->ext) return field(cls.ro, kind);
  return probe([&] { return usual_field(kind).read(runtime, *cls.rw->ext); }).value_or(0);
}

bool is_list_of_lists(Runtime& runtime, uint64_t ro_field) {
  return runtime.layout.relative_list_lists && (ro_field & 1) != 0;
}

uint64_t untagged(Runtime& runtime, uint64_t word) { return runtime.strip(word) & ~uint64_t{3}; }

uint64_t relative_list(Runtime& runtime, uint64_t entry) {
  return entry + static_cast<uint64_t>(runtime.memory.get<int64_t>(entry) >> 16);
}

bool image_is_loaded(Runtime& runtime, uint16_t index) {
  const uint64_t table = runtime.pointer(runtime.require(Root::header_info_rws));
  if (index >= runtime.memory.u32(table)) corrupt(table, "image table", "lacks a list's image");
  return (runtime.memory.u64(table + 8 + uint64_t{index} * runtime.memory.u32(table + 4)) & 1) != 0;
}

void read_relative_list_list(Runtime& runtime, uint64_t address, std::vector<uint64_t>& lists) {
  const auto header = entsize_list_tt::read(runtime, address, 8);
  // The last entry is the class's own list.
  const bool own_only = header.count > 0 && runtime.ignores_preattached_categories();
  const uint32_t first = own_only ? header.count - 1 : 0;
  const Array entries{"a list of lists", header.entry(first), header.count - first, header.entsize};
  const bool whole = walk_array(runtime, entries, [&](uint64_t entry, uint64_t) {
    // An all-zero entry points at itself, and stands for an empty list.
    if (runtime.memory.u64(entry) == 0) return;
    if (image_is_loaded(runtime, runtime.memory.get<uint16_t>(entry))) {
      lists.push_back(relative_list(runtime, entry));
    }
  });
  if (!whole) corrupt(address, "list of lists", "can be read only in part");
}

// The runtime raises an array's count before it fills the slots, and before 787.1 it moves the old
// lists back within the array. A category that is not yet in its slot is shown as waiting.
void drop_unfilled_slots(Runtime& runtime, std::vector<uint64_t>& lists, size_t first) {
  const std::span slots = std::span(lists).subspan(first);
  std::unordered_set<uint64_t> seen{0};
  std::vector<uint64_t> filled;
  std::copy_if(slots.rbegin(), slots.rend(), std::back_inserter(filled),
               [&](uint64_t slot) { return seen.insert(slot).second; });
  if (filled.size() == slots.size() || !runtime.is_held(Root::runtime_lock)) return;
  lists.resize(first);
  lists.insert(lists.end(), filled.rbegin(), filled.rend());
}

bool may_be_list(Runtime& runtime, uint64_t pointer) {
  const uint64_t address = runtime.strip(pointer);
  // A core may lack an image's pages.
  if (!runtime.memory.readable(address)) return runtime.images.at(address).has_value();
  return probe([&] {
           // A list of protocols begins with its count alone.
           return runtime.memory.u64(address) - 1 < kMaxListEntries ||
                  entsize_list_tt::read(runtime, address, 4, kMethodListFlagMask).count > 0;
         }) == true;
}

// A wrong count takes in whatever follows the array, and each such slot would cost reads. A sound
// array passes at its first sample. Of another, the start is kept, since any true lists are there.
void cut_if_junk(Runtime& runtime, uint64_t address, std::vector<uint64_t>& lists, size_t first) {
  constexpr size_t kTakenOnTrust = 64, kSamples = 8;
  const size_t count = lists.size() - first;
  if (count <= kTakenOnTrust) return;
  for (size_t i = 0; i < kSamples; ++i) {
    const size_t slot = count / 2 + i * (count / 2) / kSamples;
    if (may_be_list(runtime, lists[first + slot])) return;
  }
  lists.resize(first + kTakenOnTrust);
  corrupt(address, "list array",
          "claims " + std::to_string(count) + " lists, but most are not lists");
}

// A list-of-lists is tagged 1 in class_ro_t but 2 in class_rw_ext_t, where 1 is an array.
void read_container(Runtime& runtime, uint64_t word, bool extended, std::vector<uint64_t>& lists) {
  const uint64_t address = untagged(runtime, word);
  if (address == 0) return;
  if (is_list_of_lists(runtime, extended ? word >> 1 : word)) {
    read_relative_list_list(runtime, address, lists);
  } else if (extended && (word & 1) != 0) {
    const uint32_t count = runtime.memory.u32(address);
    if (count > kMaxListsPerClass) {
      corrupt(address, "list array", "claims " + std::to_string(count) + " lists");
    }
    runtime.memory.prefetch(address, 8 + uint64_t{count} * 8);
    const size_t before = lists.size();
    const auto slot = [&](uint64_t index) { return address + 8 + index * 8; };
    uint64_t read = 0;
    for (; read < count && runtime.memory.readable(slot(read) + 7); ++read)
      lists.push_back(runtime.memory.u64(slot(read)));
    drop_unfilled_slots(runtime, lists, before);
    cut_if_junk(runtime, address, lists, before);
    if (read < count) runtime.memory.u64(slot(read));  // Throws, with the address.
  } else {
    lists.push_back(word);
  }
}

// What a changed class's lists must end with, or 0. A duplicate of a class has copies of its own.
uint64_t own_list(Runtime& runtime, const objc_class& cls, ListKind kind) {
  if (!cls.rw || !cls.rw->ext || !runtime.images.at(cls.address)) return 0;
  const uint64_t list = base_list(runtime, cls.ro, kind);
  const uint64_t word = field(cls.ro, kind);
  if (list == 0 || !is_list_of_lists(runtime, word)) return list;
  // An all-zero entry points at itself.
  const Memory::Range entries = entsize_list_tt::read(runtime, untagged(runtime, word), 8).extent();
  return list - entries.address < entries.size ? 0 : list;
}

size_t witness_lists(Runtime& runtime, const ListsField& candidate, ListKind kind) {
  const auto bears_out = [&](uint64_t address, uint64_t) {
    const objc_class cls = objc_class::read(runtime, address);
    const uint64_t own = own_list(runtime, cls, kind);
    if (own == 0 || !cls.rw || !cls.rw->ext) return false;
    std::vector<uint64_t> lists;
    read_container(runtime, candidate.read(runtime, *cls.rw->ext), true, lists);
    if (lists.empty() || runtime.strip(lists.back()) != own)
      corrupt(address, "class", "has lists that do not end with its own");
    return true;
  };
  return class_rw_ext_t::any_witness(runtime, bears_out) ? 1 : 0;
}

}  // namespace

int64_t prove_lists(Runtime& runtime, ListKind kind) {
  std::vector<ListsField> candidates{usual_field(kind)};
  for (int64_t offset = -40; offset <= 56; offset += 8) candidates.push_back({offset});
  const auto structure =
      static_cast<Structure>(static_cast<int>(Structure::ext_methods) + static_cast<int>(kind));
  return runtime.verdicts
      .require(structure, candidates,
               [&](const ListsField& each) { return witness_lists(runtime, each, kind); })
      .offset;
}

entsize_list_tt entsize_list_tt::read(Runtime& runtime, uint64_t address, uint32_t smallest_entry,
                                      uint32_t flag_mask) {
  const uint32_t word = runtime.memory.u32(address);
  const entsize_list_tt list{address, word & flag_mask, word & ~flag_mask,
                             runtime.memory.u32(address + 4)};
  if (list.count > kMaxListEntries) {
    corrupt(address, "list", "claims " + std::to_string(list.count) + " entries");
  }
  if (list.count > 0 && (list.entsize < smallest_entry || list.entsize > kMaxEntrySize)) {
    corrupt(address, "list", "claims entries of " + std::to_string(list.entsize) + " bytes");
  }
  return list;
}

void read_lists(Runtime& runtime, const objc_class& cls, ListKind kind,
                std::vector<uint64_t>& lists) {
  if (!cls.rw || !cls.rw->ext) return read_container(runtime, field(cls.ro, kind), false, lists);
  const class_rw_ext_t& ext = *cls.rw->ext;
  const uint64_t own = probe([&] { return own_list(runtime, cls, kind); }).value_or(0);
  const auto is_own = [&](uint64_t list) { return runtime.strip(list) == own; };
  // A class that has a list of its own is its own witness, which costs no read.
  std::vector<uint64_t> found;
  if (own != 0 && runtime.report.holds_cleanly([&] {
        read_container(runtime, usual_field(kind).read(runtime, ext), true, found);
        return !found.empty() && is_own(found.back());
      })) {
    lists.insert(lists.end(), found.begin(), found.end());
    return;
  }
  read_container(runtime, ListsField{prove_lists(runtime, kind)}.read(runtime, ext), true, lists);
  if (own != 0 && std::ranges::none_of(lists, is_own))
    corrupt(cls.address, "class", "has lists that lack its own");
}

uint64_t base_list(Runtime& runtime, const class_ro_t& ro, ListKind kind) {
  const uint64_t word = field(ro, kind);
  if (!is_list_of_lists(runtime, word)) return runtime.strip(word);
  const auto header = entsize_list_tt::read(runtime, untagged(runtime, word), 8);
  return header.count == 0 ? 0 : relative_list(runtime, header.entry(header.count - 1));
}

bool has_several_lists(Runtime& runtime, const objc_class& cls, ListKind kind) {
  if (cls.rw && cls.rw->ext) return (likely_word(runtime, cls, kind) & 3) != 0;
  return is_list_of_lists(runtime, field(cls.ro, kind));
}

uint64_t list_container(Runtime& runtime, const objc_class& cls, ListKind kind) {
  return untagged(runtime, likely_word(runtime, cls, kind));
}

}  // namespace objcscope
