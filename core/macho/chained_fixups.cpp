#include <algorithm>

#include "macho/chained_pointer.h"
#include "macho/fixups.h"

namespace objcscope::macho {
namespace {

constexpr uint16_t kNoFixups = 0xffff;  // DYLD_CHAINED_PTR_START_NONE

[[noreturn]] void undecodable(const char* what, uint32_t number) {
  throw Error(ErrorKind::unsupported, std::string("cannot decode chained fixups with ") + what +
                                          " " + std::to_string(number) +
                                          "; link it with -no_fixup_chains, or read it live");
}

PointerFormat pointer_format(uint16_t number) {
  switch (const auto format = static_cast<PointerFormat>(number)) {
    case PointerFormat::arm64e:
    case PointerFormat::plain:
    case PointerFormat::plain_offset:
    case PointerFormat::arm64e_userland:
    case PointerFormat::arm64e_userland24:
      return format;
  }
  undecodable("pointer format", number);
}

// The top 15 values of the field are the negative, special ordinals.
int library_ordinal(uint64_t entry, unsigned width) {
  const int limit = 1 << width;
  const int ordinal = static_cast<int>(entry % limit);
  return ordinal > limit - 16 ? ordinal - limit : ordinal;
}

std::vector<Import> read_imports(Bytes payload) {
  enum : uint32_t { kPlain = 1, kAddend32 = 2, kAddend64 = 3 };
  const uint32_t count = payload.u32(16);
  const uint32_t format = payload.u32(20);
  if (format < kPlain || format > kAddend64) undecodable("import format", format);
  if (payload.u32(24) != 0) undecodable("symbol compression", payload.u32(24));
  if (count > kMaxImports) damaged("there are too many imports");
  const uint64_t stride = uint64_t{2} << format;
  const Bytes table = payload.part(payload.u32(8), count * stride, "the import table");
  const Bytes names = payload.from(payload.u32(12), "an import's name");
  // Imports that differ only in their addend share a name.
  Budget budget(names.size() * 64 + (1 << 20), "the imports' names overlap");
  std::vector<Import> imports;
  imports.reserve(count);
  for (uint64_t at = 0; at < table.size(); at += stride) {
    const bool wide = format == kAddend64;
    const uint64_t entry = wide ? table.u64(at) : table.u32(at);
    const unsigned ordinal_width = wide ? 16 : 8;
    Import import{.name = names.string(entry >> (wide ? 32 : 9)),
                  .library = library_ordinal(entry, ordinal_width),
                  .may_be_missing = (entry >> ordinal_width & 1) != 0};
    if (format == kAddend32) import.addend = int64_t{table.get<int32_t>(at + 4)};
    if (wide) import.addend = table.u64(at + 8);
    budget.spend(import.name.size());
    imports.push_back(import);
  }
  return imports;
}

class ChainedFixups : public Fixups {
 public:
  explicit ChainedFixups(const Binary& binary) : linked_address_(binary.linked_address()) {
    const Bytes payload = binary.table(binary.commands().chained_fixups, "the fixup table");
    if (payload.u32(0) != 0) undecodable("version", payload.u32(0));
    imports = read_imports(payload);
    const Bytes starts = payload.from(payload.u32(4), "the list of chains");
    for (uint64_t i = 0; i < starts.u32(0); ++i) {
      const uint32_t at = starts.u32(4 + 4 * i);
      if (at != 0) add_segment(starts.from(at, "the list of chains"), binary.segment(i));
    }
  }

  void collect(uint64_t begin, uint64_t end, std::vector<Fixup>& out) const override {
    for (const Chains& chains : segments_) {
      const uint64_t start = chains.contents.offset;
      for (uint64_t page = (std::max(begin, start) - start) / chains.page_size;
           page < chains.page_count() && start + page * chains.page_size < end; ++page) {
        walk(chains, page, [&](const Fixup& fixup) {
          if (fixup.offset >= begin && fixup.offset < end) out.push_back(fixup);
        });
      }
    }
  }

  void check() const override {
    for (const Chains& chains : segments_) {
      for (uint64_t page = 0; page < chains.page_count(); ++page) {
        walk(chains, page, [](const Fixup&) {});
      }
    }
  }

 private:
  struct Chains {
    Binary::Contents contents;
    PointerFormat format;
    uint64_t page_size;
    Bytes page_starts;

    uint64_t page_count() const { return page_starts.size() / 2; }
  };

  // `info` is a dyld_chained_starts_in_segment.
  void add_segment(Bytes info, const Binary::Contents& contents) {
    const Chains chains{contents, pointer_format(info.u16(6)), info.u16(4),
                        info.part(22, uint64_t{info.u16(20)} * 2, "a list of pages")};
    if (chains.page_size != 0x1000 && chains.page_size != 0x4000) {
      undecodable("page size", info.u16(4));
    }
    if (segments_.size() == 256) damaged("too many segments have fixups");
    segments_.push_back(chains);
  }

  template <class Visit>
  void walk(const Chains& chains, uint64_t page, const Visit& visit) const {
    const uint16_t first = chains.page_starts.u16(page * 2);
    if (first == kNoFixups) return;
    const auto& [start, bytes] = chains.contents;
    const uint64_t page_end = (page + 1) * chains.page_size;
    for (uint64_t at = page * chains.page_size + first;;) {
      if (at >= page_end || !bytes.holds(at, 8)) damaged("a fixup chain leaves its page");
      const auto [fixup, next] =
          decode_pointer(chains.format, bytes.u64(at), start + at, linked_address_);
      if (fixup.import != Fixup::kRebase && fixup.import >= imports.size()) {
        damaged("a bind names an import that does not exist");
      }
      visit(fixup);
      if (next == 0) return;
      at += next;
    }
  }

  uint64_t linked_address_;
  std::vector<Chains> segments_;
};

}  // namespace

std::unique_ptr<Fixups> read_chained_fixups(const Binary& binary) {
  return std::make_unique<ChainedFixups>(binary);
}

}  // namespace objcscope::macho
