#include "objc4/method_list_t.h"

namespace objcscope {
namespace {

constexpr uint32_t kSmallFlag = 0x80000000;
constexpr uint32_t kDirectFlag = 0x40000000;
constexpr uint32_t kDirectTypesFlag = 0x20000000;  // Types count from the selector base too.
constexpr uint32_t kFixedUpFlags = 3;

uint64_t follow(Runtime& runtime, uint64_t from, uint64_t field) {
  return from + static_cast<uint64_t>(int64_t{runtime.memory.get<int32_t>(field)});
}

// The runtime goes by the list's address. The cache builder's flag says the same, and is all
// there is to go by without local symbols.
bool has_direct_selectors(Runtime& runtime, uint64_t address, uint32_t flags) {
  if (!runtime.layout.direct_selectors) return false;
  return runtime.in_shared_cache(address).value_or((flags & kDirectFlag) != 0);
}

uint64_t selector(Runtime& runtime, MethodFormat format, uint64_t entry) {
  switch (format) {
    case MethodFormat::relative_selref:
      return runtime.pointer(follow(runtime, entry, entry));
    case MethodFormat::relative_direct:
      return follow(runtime, entry, entry);
    case MethodFormat::relative_base:
      return follow(runtime, runtime.selector_base(), entry);
    default:
      return runtime.pointer(entry);
  }
}

}  // namespace

method_list_t method_list_t::read(Runtime& runtime, uint64_t pointer) {
  const Layout& layout = runtime.layout;
  const uint64_t address = runtime.strip(pointer);
  const uint32_t flags = runtime.memory.u32(address) & kMethodListFlagMask;
  uint32_t known = kFixedUpFlags | (layout.small_methods ? kSmallFlag | kDirectFlag : 0);
  if (layout.selector_base && (flags & kSmallFlag) != 0 &&
      has_direct_selectors(runtime, address, flags)) {
    known |= kDirectTypesFlag;
  }
  if ((flags & ~known) != 0) {
    entsize_list_tt::read(runtime, address, 4,
                          kMethodListFlagMask);  // Garbage is no future format.
    throw Error(ErrorKind::unsupported,
                "the method list at " + hex(address) + " has flag " + hex(flags & ~known) +
                    ", which is unsupported: objc4-" + std::string(layout.release->tag) +
                    " does not define it",
                address);
  }
  const bool big_signed = layout.big_signed_methods && layout.arm64e && pointer >> 63 != 0;
  auto format = MethodFormat::pointers;
  if ((flags & kSmallFlag) != 0 && !big_signed) {
    format = MethodFormat::relative_selref;
    if (has_direct_selectors(runtime, address, flags)) {
      format = layout.selector_base ? MethodFormat::relative_base : MethodFormat::relative_direct;
    }
  }
  const uint32_t smallest = format == MethodFormat::pointers ? 24 : 12;
  return {entsize_list_tt::read(runtime, address, smallest, kMethodListFlagMask), format};
}

method_t method_list_t::method_without_name(Runtime& runtime, uint32_t index) const {
  const uint64_t at = entry(index);
  const uint64_t name = selector(runtime, format, at);
  if (!is_small()) return {at, {}, runtime.pointer(at + 8), runtime.pointer(at + 16), name};
  const auto optional_offset = [&](uint64_t from, uint64_t field) {
    return runtime.memory.u32(field) == 0 ? 0 : follow(runtime, from, field);
  };
  const uint64_t types_base = (flags & kDirectTypesFlag) != 0 ? runtime.selector_base() : at + 4;
  return {at, {}, optional_offset(types_base, at + 4), optional_offset(at + 8, at + 8), name};
}

method_t method_list_t::method(Runtime& runtime, uint32_t index) const {
  method_t method = method_without_name(runtime, index);
  method.name = runtime.memory.string(method.selector);
  return method;
}

// The runtime sorts a list of pointers where it lies, once it has begun to realize the class.
// Nothing can have swizzled it by then. The lock comes last, so that a process at rest costs no
// read.
std::optional<std::vector<method_t>> method_list_t::before_sorting(
    Runtime& runtime, const std::optional<objc_class>& cls) const {
  if (is_small() || (flags & kFixedUpFlags) != 0 || count < 2 || !cls || !cls->rw) return {};
  const auto image = runtime.images.at(address);
  if (!image || !runtime.is_held(Root::runtime_lock)) return {};
  ByteSource* source = runtime.images.on_disk(*image);
  if (source == nullptr) {
    throw Error(ErrorKind::read_failed,
                "the runtime may be sorting its methods at this moment; step on and ask again",
                address);
  }
  Memory file(*source);
  std::vector<method_t> methods;
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t at = entry(i);
    const uint64_t name = file.u64(at);
    methods.push_back({at, runtime.memory.string(name), file.u64(at + 8), file.u64(at + 16), name});
  }
  return methods;
}

std::optional<method_t> method_list_t::find(Runtime& runtime, uint64_t pointer,
                                            const std::optional<objc_class>& cls,
                                            const std::function<bool(const method_t&)>& test) {
  if (pointer == 0) return {};
  const method_list_t list = read(runtime, pointer);
  const auto unsorted = list.before_sorting(runtime, cls);
  for (uint32_t i = 0; i < list.count; ++i) {
    if (const method_t each = unsorted ? (*unsorted)[i] : list.method(runtime, i); test(each))
      return each;
  }
  return {};
}

void method_list_t::prefetch(Runtime& runtime, std::span<const uint64_t> pointers,
                             bool with_cached_names) {
  std::vector<Memory::Range> ranges;
  const auto flush = [&] {
    runtime.memory.prefetch(ranges);
    ranges.clear();
  };
  // Where each list may cost a read, most should not cost a second.
  const uint64_t guess = runtime.has_shared_cache() ? 256 : 8;
  for (const uint64_t pointer : pointers) ranges.push_back({runtime.strip(pointer), guess});
  flush();

  std::vector<method_list_t> lists;
  for (const uint64_t pointer : pointers) {
    if (const auto list = probe([&] { return read(runtime, pointer); })) {
      lists.push_back(*list);
      ranges.push_back(list->extent());
    }
  }
  flush();

  const auto gather = [&](bool only_selrefs, auto address_of) {
    uint64_t last_page = 0;
    for (const method_list_t& list : lists) {
      if (only_selrefs && list.format != MethodFormat::relative_selref) continue;
      if (!with_cached_names && list.is_direct()) continue;
      runtime.report.step("reading method lists", 0, lists.size());
      probe([&] {
        for (uint32_t i = 0; i < list.count && ranges.size() < kMaxTableBuckets; ++i) {
          const uint64_t address = address_of(list, list.entry(i));
          if (address / Memory::kPageSize != last_page) ranges.push_back({address, 1});
          last_page = address / Memory::kPageSize;
        }
        return true;
      });
    }
    flush();
  };
  gather(true, [&](const method_list_t&, uint64_t at) { return follow(runtime, at, at); });
  gather(false, [&](const method_list_t& list, uint64_t at) {
    return selector(runtime, list.format, at);
  });
}

}  // namespace objcscope
