#include "elf/relocations.h"

#include <algorithm>
#include <map>

namespace objcscope::elf {
namespace {

enum class Effect { none, relative, symbol, computed };

Effect effect_of(uint16_t machine, uint32_t type) {
  const bool arm = machine == kMachineArm64;
  if (type == (arm ? 1027U : 8U)) return Effect::relative;
  if (type == (arm ? 257U : 1U)) return Effect::symbol;      // ABS64
  if (type == (arm ? 1025U : 6U)) return Effect::symbol;     // GLOB_DAT
  if (type == (arm ? 1026U : 7U)) return Effect::symbol;     // JUMP_SLOT
  if (type == (arm ? 1032U : 37U)) return Effect::computed;  // IRELATIVE
  return Effect::none;                                       // Copies and thread-local storage.
}

class Reader {
 public:
  Reader(const Binary& binary, uint64_t bias)
      : binary_(binary),
        bias_(bias),
        budget_(binary.file_size() / 4, "there are more relocations than words") {
    const Bytes dynamic = binary.dynamic();
    for (uint64_t at = 0; dynamic.holds(at, sizeof(DynamicEntry)); at += sizeof(DynamicEntry)) {
      const auto entry = dynamic.get<DynamicEntry>(at);
      if (entry.tag == Tag::end) break;
      tags_[entry.tag] = entry.value;
    }
  }

  std::vector<Relocation> read() {
    if (tags_.contains(Tag::rel) || tags_.contains(Tag::android_rela)) {
      throw Error(ErrorKind::unsupported,
                  "cannot decode REL or Android's packed relocations; link it with RELA or RELR");
    }
    read_relr(table(Tag::relr, Tag::relr_size));
    read_rela(table(Tag::rela, Tag::rela_size));
    read_rela(table(Tag::plt_rela, Tag::plt_rela_size));
    const auto by_address = [](const auto& a, const auto& b) { return a.address < b.address; };
    // Most are relative ones, which linkers put first and sort.
    const auto rest = std::is_sorted_until(out_.begin(), out_.end(), by_address);
    std::stable_sort(rest, out_.end(), by_address);
    std::inplace_merge(out_.begin(), rest, out_.end(), by_address);
    return std::move(out_);
  }

 private:
  Bytes table(Tag address, Tag size) {
    if (tags_[size] == 0) return {};
    return binary_.at(tags_[address], "a segment").part(0, tags_[size], "a relocation table");
  }

  void add(uint64_t address, uint64_t value) {
    budget_.spend(1);
    out_.push_back({address, value});
  }

  // An even entry is an address; an odd one is a bitmap of the 63 words that follow.
  void read_relr(Bytes entries) {
    const auto rebase = [&](uint64_t at) { add(at, binary_.at(at, "a pointer").u64(0) + bias_); };
    uint64_t next = 0;
    for (uint64_t at = 0; at < entries.size(); at += 8) {
      const uint64_t entry = entries.u64(at);
      if (entry % 2 == 0) {
        rebase(entry);
        next = entry + 8;
        continue;
      }
      for (unsigned bit = 1; bit < 64; ++bit, next += 8) {
        if ((entry >> bit & 1) != 0) rebase(next);
      }
    }
  }

  void read_rela(Bytes entries) {
    const uint16_t machine = binary_.machine();
    for (uint64_t at = 0; at < entries.size(); at += sizeof(Rela)) {
      const auto entry = entries.get<Rela>(at);
      switch (effect_of(machine, entry.type)) {
        case Effect::relative:
          add(entry.address, bias_ + entry.addend);
          break;
        case Effect::symbol:
          add(entry.address, own_symbol(entry));
          break;
        case Effect::computed:
          add(entry.address, 0);
          break;
        case Effect::none:
          break;
      }
    }
  }

  uint64_t own_symbol(const Rela& entry) {
    constexpr uint16_t kUndefined = 0;
    constexpr uint16_t kAbsolute = 0xfff1;
    constexpr uint8_t kIndirectFunction = 10;  // Its value is the resolver, not the result.
    const auto symbol = binary_.at(tags_[Tag::symbol_table], "the symbol table")
                            .get<DynamicSymbol>(entry.symbol * sizeof(DynamicSymbol));
    if (symbol.section == kUndefined || (symbol.info & 0xf) == kIndirectFunction) return 0;
    return symbol.value + entry.addend + (symbol.section == kAbsolute ? 0 : bias_);
  }

  const Binary& binary_;
  uint64_t bias_;
  Budget budget_;
  std::map<Tag, uint64_t> tags_;
  std::vector<Relocation> out_;
};

}  // namespace

std::vector<Relocation> read_relocations(const Binary& binary, uint64_t bias) {
  return Reader(binary, bias).read();
}

}  // namespace objcscope::elf
