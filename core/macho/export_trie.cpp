#include "macho/export_trie.h"

namespace objcscope::macho {
namespace {

constexpr uint64_t kStepCost = 32;  // In bytes scanned, which is the budget's unit.

Export read_terminal(Cursor in, std::string_view name, Budget& budget) {
  enum : uint64_t { kKindMask = 3, kAbsolute = 2, kWeak = 4, kReexport = 8 };
  const uint64_t flags = in.uleb();
  // For a symbol with a resolver, this first value is its stub, which serves as its address.
  Export result{.weak = (flags & kWeak) != 0, .value = in.uleb()};
  if ((flags & kReexport) != 0) {
    const std::string_view original = in.string();
    budget.spend(original.size());
    result.kind = Export::Kind::reexport;
    result.original_name = original.empty() ? name : original;
  } else if ((flags & kKindMask) == kAbsolute) {
    result.kind = Export::Kind::absolute;
  }
  return result;
}

}  // namespace

std::optional<Export> find_export(Bytes trie, std::string_view name, Budget& budget) {
  budget.spend(kStepCost);
  if (trie.empty()) return {};
  std::string_view rest = name;
  // Every edge uses up some of the name, so a cycle in the trie cannot hold the walk.
  for (uint64_t node = 0;;) {
    Cursor in(trie, node);
    const uint64_t terminal_size = in.uleb();
    if (terminal_size > trie.size()) damaged("an export runs past the end of the export trie");
    if (rest.empty()) {
      if (terminal_size == 0) return {};
      return read_terminal(in, name, budget);
    }
    in = Cursor(trie, in.offset() + terminal_size);
    for (unsigned edges = in.byte();; --edges) {
      if (edges == 0) return {};
      const std::string_view label = in.string();
      budget.spend(kStepCost + label.size());
      node = in.uleb();
      if (!label.empty() && rest.starts_with(label)) {
        rest.remove_prefix(label.size());
        break;
      }
    }
  }
}

}  // namespace objcscope::macho
