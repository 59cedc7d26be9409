#include "process.h"

#include "target/bytes.h"

namespace objcscope::test {

Process::Process(Version version, Cpu cpu, Os os) : version_(version), cpu_(cpu), os_(os) {
  const uint64_t type = cpu == Cpu::x86_64 ? 0x01000007 : 0x0100000c;
  const uint64_t subtype = cpu == Cpu::arm64e ? 0x80000002 : 0;
  const uint64_t stamp = version.major * bit(40) + version.minor * bit(30);
  words({halves(0xfeedfacf, type), halves(subtype, 6), halves(3, 80), 0});
  words({halves(0x32, 24), static_cast<uint64_t>(os), 0});   // LC_BUILD_VERSION
  words({halves(0x2a, 16), stamp});                          // LC_SOURCE_VERSION
  words({halves(0xd, 40), 24, halves(228 << 16, 1 << 16)});  // LC_ID_DYLIB, always 228
  text("libobjc.A.dylib");
  add_exports();
  zone(kApp);
}

void Process::add_exports() {
  const std::pair<const char*, Version> since[] = {
      {"gdb_objc_realized_classes", {0}},
      {"objc_debug_realized_class_generation_count", {779, 1}},
      {"objc_class_abi_version", {781}},
      {"objc_debug_constant_cfstring_tag_bits", {818, 2}},
      {"objc_debug_side_tables_map", {838}},
      {"objc_debug_future_named_class_map", {866, 9}},
      {"objc_debug_headerInfoRWs", {906}},
      {"_objc_supportsLazyRealization", {940}},
      {"objc_debug_taggedpointer_mask", {756, 2}}};
  for (const auto& [name, first] : since) {
    if (version_ >= first) global(name, {0});
  }
  uint64_t class_mask = os_ == Os::ios ? 0xffffffff8 : 0x7ffffffffff8;
  uint64_t magic_mask = 0x001f800000000001;
  if (cpu_ != Cpu::x86_64) {
    const bool wide = version_ >= Version{818} && (cpu_ == Cpu::arm64e || os_ != Os::ios);
    magic_mask = wide ? 1 : 0x000003f000000001;
  } else if (os_ == Os::simulator) {
    class_mask = ~uint64_t{7};
    magic_mask = 7;
  }
  global("objc_debug_isa_class_mask", {class_mask});
  global("objc_debug_isa_magic_mask", {magic_mask});
  const bool small = os_ == Os::ios && version_ >= Version{841};
  global("objc_debug_class_rw_data_mask", {small ? 0x7ffffffff8U : 0x7ffffffffff8U});
}

uint64_t Process::words(const Words& values) {
  const uint64_t start = here();
  for (size_t i = 0; i < values.size(); ++i) put(start + i * 8, values[i]);
  next_[zone_] += values.size() * 8;
  return start;
}

uint64_t Process::text(const std::string& text) {
  const uint64_t start = words(Words(text.size() / 8 + 1));
  std::memcpy(&bytes_[start - kLibobjc], text.c_str(), text.size() + 1);
  return start;
}

void Process::put(uint64_t address, uint64_t value, size_t size) {
  std::memcpy(&bytes_.at(address - kLibobjc), &value, size);
}

uint64_t Process::global(const std::string& name, const Words& values) {
  const uint64_t previous = std::exchange(zone_, kLibobjc);
  symbols[name] = words(values);
  zone(previous);
  return symbols[name];
}

void Process::section(uint64_t image, const std::string& name, uint64_t address, uint64_t size) {
  sections_[*image_at(image)].push_back({name, address, size});
}

uint64_t Process::sign(uint64_t pointer) const {
  if (cpu_ != Cpu::arm64e || pointer == 0) return pointer;
  return pointer | (os_ == Os::ios ? 0x006db78000000000 : 0x006d800000000000);
}

uint64_t Process::big_list(const Names& selectors) {
  Words list{halves(24 | 3, selectors.size())};
  for (const std::string& name : selectors) {
    list.insert(list.end(), {text(name), text("v16@0:8"), sign(kApp + 8)});
  }
  return words(list);
}

uint64_t Process::ro(const std::string& name, uint64_t methods, uint32_t flags) {
  return words({halves(flags, 8), 8, 0, name.empty() ? 0 : text(name), methods, 0, 0, 0, 0});
}

uint64_t Process::cls(const std::string& name, uint64_t methods) {
  const uint64_t meta_ro = ro(name, 0, 3);
  const uint64_t own_ro = ro(name, methods, 2);
  const uint64_t meta = here();
  words({sign(meta), sign(meta + 40), 0, 0, sign(meta_ro)});
  ro_of_[meta] = meta_ro;
  ro_of_[meta + 40] = own_ro;
  return words({sign(meta), 0, 0, 0, sign(own_ro)});
}

uint64_t Process::realize(uint64_t cls, uint32_t flags, std::optional<uint64_t> methods) {
  const uint64_t previous = std::exchange(zone_, kHeap);
  const uint64_t ro = ro_of_.at(cls);
  const uint64_t first = bit(31) | bit(19) | flags;
  uint64_t rw = 0;
  if (version_ < Version{781}) {
    rw = words({first, ro, methods.value_or(0), 0, 0, 0, 0, 0});
  } else {
    rw = words({first, sign(methods ? words({sign(ro), *methods, 0, 0, 0, 0}) | 1 : ro), 0, 0});
  }
  put(cls + 32, sign(rw) | 4 | (version_ >= Version{841} ? bit(63) : 0));
  zone(previous);
  return rw;
}

uint64_t Process::selector_base() {
  const uint64_t previous = std::exchange(zone_, kLibobjc);
  const uint64_t base = text("\xF0\x9F\xA4\xAF");
  if (version_ < Version{838}) {
    global("MagicSelRef", {base});
  } else {
    section(kLibobjc, "__objc_opt_ro", words({16, 0, 0, 0, 0, base - here()}), 48);
  }
  zone(previous);
  return base;
}

uint32_t pointer_hash(uint64_t pointer) {
  pointer ^= pointer >> 4;
  pointer *= 0x8a970be7488fda55;
  return static_cast<uint32_t>(pointer ^ __builtin_bswap64(pointer));
}

// Every key finds a tombstone in its first bucket, and dead buckets hold junk.
Words Process::dense_map(const std::vector<Words>& entries, size_t value_words, bool negated) {
  constexpr uint32_t kCount = 16;
  const size_t stride = value_words + 1;
  const uint64_t empty = negated ? 1 : kOnes;
  Words buckets(kCount * stride, 0xdeadbeefdeadbeef);
  for (size_t i = 0; i < kCount; ++i) buckets[i * stride] = empty;
  uint64_t tombstones = 0;
  for (const Words& entry : entries) {
    uint32_t index = pointer_hash(entry[0]) % kCount;
    if (buckets[index * stride] == empty) {
      buckets[index * stride] = negated ? 2 : kOnes - 1;
      ++tombstones;
    }
    for (uint32_t step = 1; buckets[index * stride] != empty; ++step) {
      index = (index + step) % kCount;
    }
    std::ranges::copy(entry, &buckets[index * stride]);
    if (negated) buckets[index * stride] = -entry[0];
  }
  const uint64_t previous = std::exchange(zone_, kHeap);
  const uint64_t address = words(buckets);
  zone(previous);
  return {sign(address), halves(entries.size(), tombstones), kCount};
}

size_t Process::read(uint64_t address, std::span<uint8_t> out) {
  if (address < kLibobjc || address >= kEnd) return 0;
  paste(out, address, kLibobjc, bytes_);
  return std::min<size_t>(out.size(), kEnd - address);
}

std::vector<Image> Process::images() {
  return {{"/App", "", kApp}, {"/usr/lib/libobjc.A.dylib", "", kLibobjc}};
}

std::optional<size_t> Process::image_at(uint64_t address) {
  if (address < kLibobjc || address >= kHeap) return {};
  return address < kApp ? 1 : 0;
}

std::vector<uint64_t> Process::find_symbols(const std::string& name, std::optional<size_t>) {
  return symbols.contains(name) ? Words{symbols[name]} : Words{};
}

Names selectors_of(Inspector& inspector, uint64_t cls) {
  Names lists;
  const Class& decoded = inspector.classes.at(cls);
  for (const MethodList& list : inspector.methods.of(decoded, Side::instance).lists) {
    std::string& joined = lists.emplace_back();
    for (const method_t& method : list.methods) {
      joined.append(joined.empty() ? "" : " ").append(method.name);
    }
  }
  return lists;
}

}  // namespace objcscope::test
