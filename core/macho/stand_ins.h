#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "macho/symbol_table.h"
#include "target/target.h"

namespace objcscope::macho {

/// Unreadable addresses that stand for the symbols of images that were not given.
///
/// One name has one address, whichever library an import expects it in: system classes move
/// between libraries that re-export each other, and two binaries may know different homes.
class StandIns {
 public:
  /// Every image lies below this.
  static constexpr uint64_t kBase = uint64_t{1} << 45;

  /// `import` must outlive this.
  uint64_t address_for(std::string_view import) {
    const auto [entry, added] = numbers_.try_emplace(without_underscore(import), names_.size());
    if (added) names_.push_back(entry->first);
    return kBase + entry->second * kSpacing;
  }

  std::optional<uint64_t> find(std::string_view name) const {
    const auto entry = numbers_.find(name);
    if (entry == numbers_.end()) return {};
    return kBase + entry->second * kSpacing;
  }

  std::optional<Symbol> covering(uint64_t address) const {
    const uint64_t number = (address - kBase) / kSpacing;
    if (address < kBase || number >= names_.size()) return {};
    return Symbol{std::string(names_[number]), kBase + number * kSpacing};
  }

 private:
  static constexpr uint64_t kSpacing = 0x10000;  // So that an addend stays within its symbol.

  std::unordered_map<std::string_view, uint64_t> numbers_;
  std::vector<std::string_view> names_;
};

}  // namespace objcscope::macho
