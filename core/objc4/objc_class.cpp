#include "objc4/objc_class.h"

namespace objcscope {
namespace {

// The one test that holds in every release: no compiler sets these bits in a class_ro_t.
bool is_rw(Runtime& runtime, uint64_t data) {
  return (runtime.memory.u32(data) & (class_rw_t::RW_REALIZED | class_rw_t::RW_FUTURE)) != 0;
}

}  // namespace

objc_class objc_class::read(Runtime& runtime, uint64_t address) {
  class_rw_t::form(runtime);  // Without that, even whether a class is realized is unknown.
  if (address % 8 != 0) corrupt(address, "class", "is misaligned");
  objc_class cls{.address = address,
                 .isa = isa_of(runtime, address),
                 .superclass = runtime.pointer(address + kSuperclassOffset),
                 .is_swift = (runtime.memory.u64(address + kBitsOffset) & 3) != 0};
  const uint64_t data = data_of(runtime, address);
  if (data == 0) corrupt(address, "class", "has no data");
  if (is_rw(runtime, data)) cls.rw = class_rw_t::read(runtime, data);
  cls.ro = class_ro_t::read(runtime, cls.rw ? cls.rw->ro : data);
  // Should a new release move those flags, only such a class has both its records on the heap.
  cls.constructed = cls.has(class_rw_t::RW_CONSTRUCTED | class_rw_t::RW_CONSTRUCTING) ||
                    (!runtime.layout.published && cls.rw && cls.rw->unknown_flags() != 0 &&
                     !cls.is_swift && !runtime.images.at(address) &&
                     !runtime.images.at(cls.ro.address) && !runtime.images.at(cls.ro.name));
  return cls;
}

std::optional<objc_class> objc_class::nsobject(Runtime& runtime) {
  const auto address = runtime.nsobject();
  return address ? std::optional(read(runtime, *address)) : std::nullopt;
}

bool objc_class::has_reached(Runtime& runtime, uint32_t rw_flags) const {
  if (has(rw_flags)) return true;
  if (runtime.layout.published || !rw || rw->unknown_flags() == 0) return false;
  // NSObject has been through every stage. If it shows that in the usual way, then a new flag that
  // it has too means something else.
  auto root = nsobject(runtime);
  if (root && is_meta()) root = read(runtime, root->isa);
  const bool usual =
      root && root->rw && root->has(is_meta() ? class_rw_t::RW_INITIALIZED : rw_flags);
  if (usual && (rw_flags == class_rw_t::RW_INITIALIZED ||
                (rw->unknown_flags() & ~root->rw->unknown_flags()) == 0)) {
    return false;
  }
  runtime.report.warn(
      ErrorKind::unsupported,
      "how far a class has got with +load or +initialize could not be read, because "
      "it has the flag " +
          hex(rw->unknown_flags()) + ", which is new in this release");
  return false;
}

bool objc_class::is_stub(Runtime& runtime, uint64_t address) {
  return runtime.memory.u64(address) - 1 < 15;
}

bool objc_class::has_rw(Runtime& runtime, uint64_t address) {
  return is_rw(runtime, data_of(runtime, address));
}

bool objc_class::is_marked_realized(Runtime& runtime, uint64_t address) {
  return runtime.memory.u64(address + kBitsOffset) >> 63 != 0;
}

uint64_t objc_class::data_of(Runtime& runtime, uint64_t address) {
  return runtime.strip(runtime.memory.u64(address + kBitsOffset) & runtime.layout.class_data_mask);
}

uint64_t objc_class::isa_of(Runtime& runtime, uint64_t address) {
  return runtime.strip(runtime.memory.u64(address) & runtime.layout.isa.class_mask);
}

void objc_class::prefetch(Runtime& runtime, std::span<const uint64_t> addresses, bool with_names) {
  if (!runtime.target.has_process()) return;  // Reading a file costs no round trip.
  const class_rw_t::Form& form = class_rw_t::form(runtime);
  Memory& memory = runtime.memory;
  std::vector<Memory::Range> level;
  level.reserve(addresses.size());
  for (const uint64_t address : addresses) level.push_back({address, kSize});
  const auto descend = [&](auto next) {
    memory.prefetch(level);
    runtime.report.poll("reading classes", 0, addresses.size());
    for (Memory::Range& range : level) {
      const bool whole =
          memory.readable(range.address) && memory.readable(range.address + range.size - 1);
      range = whole ? probe([&] { return next(range.address); }).value_or(Memory::Range{})
                    : Memory::Range{};
    }
  };
  // Each range moves on from class to class_rw_t to class_rw_ext_t to class_ro_t, or waits there.
  descend([&](uint64_t cls) { return Memory::Range{data_of(runtime, cls), class_ro_t::kSize}; });
  descend([&](uint64_t data) {
    return Memory::Range{is_rw(runtime, data) ? runtime.pointer(data + form.ro_or_rw_ext) : data,
                         class_ro_t::kSize};
  });
  descend([&](uint64_t ro_or_rw_ext) {
    const bool ext = (ro_or_rw_ext & 1) != 0;
    return Memory::Range{
        ext ? runtime.pointer(ro_or_rw_ext - 1 + class_rw_ext_t::ro_offset(runtime)) : ro_or_rw_ext,
        class_ro_t::kSize};
  });
  if (with_names) descend([&](uint64_t ro) { return Memory::Range{runtime.pointer(ro + 24), 1}; });
  memory.prefetch(level);
}

}  // namespace objcscope
