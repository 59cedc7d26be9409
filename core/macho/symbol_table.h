#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "macho/binary.h"

namespace objcscope::macho {

/// A name as Target gives it.
inline std::string_view without_underscore(std::string_view name) {
  return name.substr(name.starts_with('_') ? 1 : 0);
}

/// Bounds the reading of whole names, of which a hostile file may start many in one long string.
inline Budget name_budget(const Binary& binary) {
  return {binary.file_size() * 64, "the symbols' names overlap"};
}

/// LC_SYMTAB, indexed only when first asked. Addresses are those the image was linked for.
class SymbolTable {
 public:
  /// nlist_64.
  struct Entry {
    uint32_t name;
    uint8_t type;
    uint8_t section;  // From 1.
    uint16_t description;
    uint64_t address;

    /// N_SECT, and none of the N_STAB bits.
    bool is_definition() const { return (type & 0xee) == 0x0e; }
    bool is_absolute() const { return (type & 0xee) == 0x02; }
  };

  /// `binary` must outlive the table.
  explicit SymbolTable(const Binary& binary);

  /// The nearest symbol before `address` in its section, unless another function starts between.
  std::optional<Symbol> covering(uint64_t address);
  std::vector<uint64_t> find(std::string_view name);

  Entry entry(uint64_t number) const { return entries_.get<Entry>(number * sizeof(Entry)); }
  /// With its leading underscore.
  std::string_view whole_name(const Entry& entry) const { return strings_.string(entry.name); }
  /// What an object file offers to the others in a link: whole names and their addresses.
  std::vector<std::pair<std::string_view, uint64_t>> externals() const;
  /// The object files with debug info that went into an image, unless it was stripped.
  std::vector<std::string> debug_map() const;

 private:
  using Index = std::vector<uint64_t>;  // Each word has a key and an entry's number.

  std::string_view name(const Entry& entry, size_t limit) const;
  int rank(uint32_t number) const;
  template <class Key>
  Index build_index(const Key& key) const;
  void index_addresses();
  const std::vector<uint64_t>& function_starts();

  const Binary& binary_;
  Bytes entries_;
  Bytes strings_;
  Bytes encoded_function_starts_;
  std::optional<Index> by_address_;
  std::optional<Index> by_hash_;
  size_t last_ = 0;  // In by_address_.
  unsigned scans_ = 0;
  std::optional<std::vector<uint64_t>> function_starts_;
};

}  // namespace objcscope::macho
