#include "macho/symbol_table.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "target/memory.h"

namespace objcscope::macho {
namespace {

constexpr uint8_t kExternal = 0x01;    // N_EXT
constexpr uint8_t kObjectFile = 0x66;  // N_OSO
// Hashing whole names would let many entries that share one huge name take quadratic time.
constexpr size_t kHashedPrefix = 200;
// Most commands look up a handful of names, and the index costs as much as this many scans.
constexpr unsigned kScansBeforeIndex = 12;

// A word of an index is a key above an entry's number.
constexpr unsigned kNumberBits = 28;
constexpr uint64_t kKeys = uint64_t{1} << (64 - kNumberBits);

uint64_t key_in(uint64_t word) { return word >> kNumberBits; }
uint32_t number_in(uint64_t word) { return word & ((1U << kNumberBits) - 1); }

uint64_t hash(std::string_view name) {
  return std::hash<std::string_view>()(name.substr(0, kHashedPrefix)) % kKeys;
}

// A stable radix sort, which passes over the digits that all keys share. A large app has a million
// symbols, and their addresses differ in only three.
void sort_by_key(std::vector<uint64_t>& index) {
  constexpr unsigned kDigitBits = 10;
  constexpr uint64_t kDigit = (uint64_t{1} << kDigitBits) - 1;
  uint64_t varying = 0;
  for (const uint64_t each : index) varying |= each ^ index[0];
  std::vector<uint64_t> sorted(index.size());
  for (unsigned shift = kNumberBits; shift < 64; shift += kDigitBits) {
    if ((varying >> shift & kDigit) == 0) continue;
    std::array<size_t, kDigit + 1> next{};
    for (const uint64_t each : index) ++next[each >> shift & kDigit];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), size_t{0});
    for (const uint64_t each : index) sorted[next[each >> shift & kDigit]++] = each;
    index.swap(sorted);
  }
}

}  // namespace

SymbolTable::SymbolTable(const Binary& binary)
    : binary_(binary),
      entries_(binary.table(binary.commands().symbols, "the symbol table")),
      strings_(binary.table(binary.commands().strings, "the string table")),
      encoded_function_starts_(
          binary.table(binary.commands().function_starts, "the list of functions")) {
  if (entries_.size() / sizeof(Entry) >> kNumberBits != 0) damaged("there are too many symbols");
}

std::string_view SymbolTable::name(const Entry& entry, size_t limit) const {
  return without_underscore(strings_.prefix(entry.name, limit + 1));
}

std::vector<std::pair<std::string_view, uint64_t>> SymbolTable::externals() const {
  std::vector<std::pair<std::string_view, uint64_t>> found;
  Budget budget = name_budget(binary_);
  for (uint64_t i = 0; i < entries_.size() / sizeof(Entry); ++i) {
    const Entry each = entry(i);
    if (!each.is_definition() || (each.type & kExternal) == 0) continue;
    budget.spend(found.emplace_back(whole_name(each), each.address).first.size());
  }
  return found;
}

std::vector<std::string> SymbolTable::debug_map() const {
  std::vector<std::string> paths;
  Budget budget = name_budget(binary_);
  for (uint64_t i = 0; i < entries_.size() / sizeof(Entry); ++i) {
    const Entry each = entry(i);
    if (each.type == kObjectFile) budget.spend(paths.emplace_back(whole_name(each)).size());
  }
  return paths;
}

// Higher is better. The assembler's temporary labels start with l or L, and no underscore.
int SymbolTable::rank(uint32_t number) const {
  const Entry each = entry(number);
  const std::string_view first = strings_.prefix(each.name, 1);
  if (first.empty() || first == "l" || first == "L" || first == "<") return 0;
  return (each.type & kExternal) != 0 ? 2 : 1;
}

template <class Key>
SymbolTable::Index SymbolTable::build_index(const Key& key) const {
  Index index;
  index.reserve(entries_.size() / sizeof(Entry));
  for (uint32_t i = 0; i < entries_.size() / sizeof(Entry); ++i) {
    const Entry each = entry(i);
    if (!each.is_definition()) continue;
    if (const uint64_t own = key(each); own < kKeys) index.push_back(own << kNumberBits | i);
  }
  sort_by_key(index);
  return index;
}

void SymbolTable::index_addresses() {
  Index index =
      build_index([&](const Entry& each) { return each.address - binary_.linked_address(); });
  size_t kept = 0;
  for (const uint64_t each : index) {
    if (kept == 0 || key_in(index[kept - 1]) != key_in(each)) {
      index[kept++] = each;
    } else if (rank(number_in(each)) > rank(number_in(index[kept - 1]))) {
      index[kept - 1] = each;
    }
  }
  index.resize(kept);
  by_address_ = std::move(index);
}

const std::vector<uint64_t>& SymbolTable::function_starts() {
  if (function_starts_) return *function_starts_;
  std::vector<uint64_t> starts;
  uint64_t address = binary_.linked_address();
  for (Cursor in(encoded_function_starts_); !in.done();) {
    const uint64_t step = in.uleb();
    if (step == 0) break;
    if (step > UINT64_MAX - address) damaged("a function starts beyond the end of memory");
    starts.push_back(address += step);
  }
  return function_starts_.emplace(std::move(starts));
}

std::optional<Symbol> SymbolTable::covering(uint64_t address) {
  if (!by_address_) index_addresses();
  const uint64_t offset = address - binary_.linked_address();
  if (offset >= kKeys) return {};
  // A listing asks for one function after another, so the last answer's neighbours go first.
  constexpr size_t kNear = 32;
  auto first = by_address_->begin() + static_cast<ptrdiff_t>(last_ - std::min(last_, kNear));
  auto last =
      by_address_->begin() + static_cast<ptrdiff_t>(std::min(last_ + kNear, by_address_->size()));
  if (first == last || offset < key_in(*first) || offset >= key_in(*std::prev(last))) {
    first = by_address_->begin();
    last = by_address_->end();
  }
  const auto after = std::ranges::upper_bound(first, last, offset, {}, key_in);
  last_ = static_cast<size_t>(after - by_address_->begin());
  if (after == by_address_->begin()) return {};
  const Entry found = entry(number_in(*std::prev(after)));
  if (found.address != address) {
    const std::vector<Section>& sections = binary_.commands().sections;
    if (found.section == 0 || found.section > sections.size()) return {};
    const Section& section = sections[found.section - 1];
    // The header's own symbol claims the first section, but lies before it.
    if (found.address < section.address || address - section.address >= section.size) return {};
    const auto next = std::ranges::upper_bound(function_starts(), found.address);
    if (next != function_starts().end() && *next <= address) return {};
  }
  const std::string_view text = name(found, Memory::kMaxString);
  if (text.empty()) return {};
  return Symbol{std::string(text), found.address};
}

std::vector<uint64_t> SymbolTable::find(std::string_view wanted) {
  std::vector<uint64_t> addresses;
  const auto consider = [&](const Entry& each) {
    if (each.is_definition() && name(each, wanted.size() + 1) == wanted) {
      addresses.push_back(each.address);
    }
  };
  if (scans_ < kScansBeforeIndex) {
    ++scans_;
    for (uint64_t i = 0; i < entries_.size() / sizeof(Entry); ++i) consider(entry(i));
    return addresses;
  }
  if (!by_hash_) {
    by_hash_ = build_index([&](const Entry& each) { return hash(name(each, kHashedPrefix)); });
  }
  for (const uint64_t each : std::ranges::equal_range(*by_hash_, hash(wanted), {}, key_in))
    consider(entry(number_in(each)));
  return addresses;
}

}  // namespace objcscope::macho
