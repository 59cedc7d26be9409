#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "macho/binary.h"

namespace objcscope::macho {

/// A name as Target gives it.
inline std::string_view without_underscore(std::string_view name) {
  return name.substr(name.starts_with('_') ? 1 : 0);
}

/// LC_SYMTAB, indexed only when first asked. Addresses are those the image was linked for.
class SymbolTable {
 public:
  /// `binary` must outlive the table.
  explicit SymbolTable(const Binary& binary);

  /// The nearest symbol before `address` in its section, unless another function starts between.
  std::optional<Symbol> covering(uint64_t address);
  std::vector<uint64_t> find(std::string_view name);

 private:
  /// nlist_64.
  struct Entry {
    uint32_t name;
    uint8_t type;
    uint8_t section;  // From 1.
    uint16_t description;
    uint64_t address;

    /// N_SECT, and none of the N_STAB bits.
    bool is_definition() const { return (type & 0xee) == 0x0e; }
  };
  using Index = std::vector<std::pair<uint64_t, uint32_t>>;  // A key and an entry's number.

  Entry entry(uint64_t number) const { return entries_.get<Entry>(number * sizeof(Entry)); }
  std::string_view name(const Entry& entry, size_t limit) const;
  int rank(uint32_t number) const;
  template <class Key>
  Index build_index(const Key& key) const;
  void index_addresses();

  const Binary& binary_;
  Bytes entries_;
  Bytes strings_;
  Bytes encoded_function_starts_;
  std::optional<Index> by_address_;
  std::optional<Index> by_hash_;
  unsigned scans_ = 0;
  std::vector<uint64_t> function_starts_;
};

}  // namespace objcscope::macho
