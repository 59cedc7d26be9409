#include <algorithm>
#include <cstring>
#include <deque>
#include <ranges>

#include "macho/chained_pointer.h"
#include "macho/fixups.h"

namespace objcscope::macho {
namespace {

// An opcode is the high half of a byte; the low half is its immediate operand.
enum class RebaseOp {
  done,
  set_type,
  set_segment_and_offset,
  add_address,
  add_address_scaled,
  rebase_immediate_times,
  rebase_times,
  rebase_add_address,
  rebase_times_skipping,
};

enum class BindOp {
  done,
  set_library_immediate,
  set_library,
  set_library_special,
  set_symbol,
  set_type,
  set_addend,
  set_segment_and_offset,
  add_address,
  bind,
  bind_add_address,
  bind_add_address_scaled,
  bind_times_skipping,
  threaded,
};

enum class BindStream { regular, lazy, weak };

[[noreturn]] void undecodable(const char* what, uint8_t byte) {
  throw Error(ErrorKind::unsupported, std::string("cannot decode the ") + what + " opcode " +
                                          hex(byte) + "; link it again, or read it live");
}

// The other types patch 32-bit code.
void require_pointer_type(const char* what, uint8_t byte) {
  if ((byte & 0xf) != 1) undecodable(what, byte);
}

/// Where the next fixup goes.
struct Position {
  Binary::Contents segment;
  uint64_t at = 0;

  uint64_t offset() const { return segment.offset + at; }
  uint64_t word() const {
    if (!segment.bytes.holds(at, 8)) damaged("a fixup lies outside its segment");
    return segment.bytes.u64(at);
  }
};

/// Neighbouring words to rebase. A large app has millions, nearly all in such runs.
struct Rebases {
  static constexpr uint64_t kMaxBytes = 1024;

  uint64_t offset;
  const uint8_t* words;  // As the file has them.
  uint64_t size;
};

class DyldInfo : public Fixups {
 public:
  explicit DyldInfo(const Binary& binary)
      // A word has at most a rebase, a bind and a weak bind, and most of a file is not pointers.
      : binary_(binary), budget_(binary.file_size() / 4, "there are more fixups than words") {
    const LoadCommands& commands = binary.commands();
    read_rebases(Cursor(binary.table(commands.rebases, "the rebase table")));
    read_binds(Cursor(binary.table(commands.binds, "the bind table")), BindStream::regular);
    read_binds(Cursor(binary.table(commands.lazy_binds, "the lazy bind table")), BindStream::lazy);
    read_binds(Cursor(binary.table(commands.weak_binds, "the weak bind table")), BindStream::weak);
    // Linkers have sorted the rebases already.
    if (!std::ranges::is_sorted(rebases_, {}, &Rebases::offset))
      std::ranges::stable_sort(rebases_, {}, &Rebases::offset);
    std::ranges::stable_sort(fixups_, {}, &Fixup::offset);
  }

  void collect(uint64_t begin, uint64_t end, std::vector<Fixup>& out) const override {
    const auto first = static_cast<ptrdiff_t>(out.size());
    for (auto run = std::ranges::lower_bound(rebases_, begin - std::min(begin, Rebases::kMaxBytes),
                                             {}, &Rebases::offset);
         run != rebases_.end() && run->offset < end; ++run) {
      for (uint64_t at = 0; at < run->size; at += 8) {
        if (run->offset + at < begin || run->offset + at >= end) continue;
        std::memcpy(&out.emplace_back(Fixup{run->offset + at}).value, run->words + at, 8);
      }
    }
    const auto middle = static_cast<ptrdiff_t>(out.size());
    for (auto each = std::ranges::lower_bound(fixups_, begin, {}, &Fixup::offset);
         each != fixups_.end() && each->offset < end; ++each) {
      out.push_back(*each);
    }
    // Only a damaged file's runs overlap.
    const auto rebases = std::ranges::subrange(out.begin() + first, out.begin() + middle);
    if (!std::ranges::is_sorted(rebases, {}, &Fixup::offset))
      std::ranges::stable_sort(rebases, {}, &Fixup::offset);
    std::ranges::inplace_merge(rebases.begin(), rebases.end(), out.end(), {}, &Fixup::offset);
  }

 private:
  void add(const Fixup& fixup) {
    budget_.spend(1);
    fixups_.push_back(fixup);
  }

  void add_rebase(const Position& position) {
    position.word();
    budget_.spend(1);
    const uint8_t* word = position.segment.bytes.span().data() + position.at;
    Rebases* last = rebases_.empty() ? nullptr : &rebases_.back();
    if (last != nullptr && last->size < Rebases::kMaxBytes && last->words + last->size == word &&
        last->offset + last->size == position.offset()) {
      last->size += 8;
    } else {
      rebases_.push_back({position.offset(), word, 8});
    }
  }

  void add_import(const Import& import) {
    if (imports.size() == kMaxImports) damaged("there are too many imports");
    imports.push_back(import);
  }

  void read_rebases(Cursor in) {
    Position position;
    const auto rebase = [&](uint64_t times, uint64_t skip) {
      for (; times > 0; --times, position.at += 8 + skip) add_rebase(position);
    };
    while (!in.done()) {
      const uint8_t byte = in.byte();
      const uint64_t immediate = byte & 0xf;
      switch (static_cast<RebaseOp>(byte >> 4)) {
        case RebaseOp::done:
          return;
        case RebaseOp::set_type:
          require_pointer_type("rebase", byte);
          break;
        case RebaseOp::set_segment_and_offset:
          position = {binary_.segment(immediate), in.uleb()};
          break;
        case RebaseOp::add_address:
          position.at += in.uleb();
          break;
        case RebaseOp::add_address_scaled:
          position.at += immediate * 8;
          break;
        case RebaseOp::rebase_immediate_times:
          rebase(immediate, 0);
          break;
        case RebaseOp::rebase_times:
          rebase(in.uleb(), 0);
          break;
        case RebaseOp::rebase_add_address:
          rebase(1, in.uleb());
          break;
        case RebaseOp::rebase_times_skipping: {
          const uint64_t times = in.uleb();
          rebase(times, in.uleb());
          break;
        }
        default:
          undecodable("rebase", byte);
      }
    }
  }

  void read_binds(Cursor in, BindStream stream) {
    Position position;
    Import import;
    uint64_t addend = 0;
    bool listed = false;  // Whether `import` is the last of `imports`.
    // Early arm64e: binds only fill a table, starting at this import, that chains then refer to.
    std::optional<size_t> table;
    if (stream == BindStream::weak) import = {.library = kWeakLookup, .overrides = true};

    const auto bind = [&](uint64_t times, uint64_t skip) {
      if (import.name.empty()) damaged("a bind has no symbol");
      import.addend = table ? addend : 0;
      if (table || !listed) add_import(import);
      listed = !table;
      for (; !table && times > 0; --times, position.at += 8 + skip) {
        position.word();
        add({position.offset(), addend, static_cast<uint32_t>(imports.size() - 1)});
      }
    };
    const auto set_library = [&](int library) {
      import.library = library;
      listed = false;
    };
    while (!in.done()) {
      const uint8_t byte = in.byte();
      const int immediate = byte & 0xf;
      switch (static_cast<BindOp>(byte >> 4)) {
        case BindOp::done:
          if (stream != BindStream::lazy) return;
          addend = 0;  // Each lazy bind is a program of its own.
          break;
        case BindOp::set_library_immediate:
          set_library(immediate);
          break;
        case BindOp::set_library:
          set_library(static_cast<int>(std::min<uint64_t>(in.uleb(), INT32_MAX)));
          break;
        case BindOp::set_library_special:
          set_library(immediate == 0 ? kSelf : immediate - 16);
          break;
        case BindOp::set_symbol:
          import.name = in.string();
          import.may_be_missing = (immediate & 1) != 0;
          listed = false;
          break;
        case BindOp::set_type:
          require_pointer_type("bind", byte);
          break;
        case BindOp::set_addend:
          addend = in.sleb();
          break;
        case BindOp::set_segment_and_offset:
          position = {binary_.segment(immediate), in.uleb()};
          break;
        case BindOp::add_address:
          position.at += in.uleb();
          break;
        case BindOp::bind:
          bind(1, 0);
          break;
        case BindOp::bind_add_address:
          bind(1, in.uleb());
          break;
        case BindOp::bind_add_address_scaled:
          bind(1, static_cast<uint64_t>(immediate) * 8);
          break;
        case BindOp::bind_times_skipping: {
          const uint64_t times = in.uleb();
          bind(times, in.uleb());
          break;
        }
        case BindOp::threaded:
          if (immediate == 0) {
            in.uleb();  // The table's size, which the binds that follow also give.
            table = imports.size();
          } else if (immediate == 1) {
            read_thread(position, table.value_or(imports.size()));
          } else {
            undecodable("bind", byte);
          }
          break;
        default:
          undecodable("bind", byte);
      }
    }
  }

  void read_thread(Position position, size_t table) {
    while (true) {
      auto [fixup, next] = decode_pointer(PointerFormat::arm64e, position.word(), position.offset(),
                                          binary_.linked_address());
      if (fixup.import != Fixup::kRebase) {
        fixup.import += static_cast<uint32_t>(table);
        if (fixup.import >= imports.size()) damaged("a bind names an import that does not exist");
      }
      add(fixup);
      if (next == 0) return;
      position.at += next;
    }
  }

  const Binary& binary_;
  Budget budget_;
  std::deque<Rebases> rebases_;  // A growing vector would touch each page twice.
  std::vector<Fixup> fixups_;    // All the others.
};

}  // namespace

std::unique_ptr<Fixups> read_dyld_info(const Binary& binary) {
  return std::make_unique<DyldInfo>(binary);
}

}  // namespace objcscope::macho
