#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

namespace objcscope {

/// A hash table keyed by address, whose values never move and are never removed. A walk of a whole
/// process makes millions of lookups, and here each is one cache miss rather than three.
template <class T>
class AddressMap {
 public:
  AddressMap() = default;
  AddressMap(const AddressMap&) = delete;  // A copy's slots would point into the original.
  AddressMap& operator=(const AddressMap&) = delete;

  size_t size() const { return values_.size(); }
  T* find(uint64_t key) { return slot(key).value; }
  bool contains(uint64_t key) { return find(key) != nullptr; }

  /// The value at `key`, and whether it was made just now from `arguments`.
  template <class... Arguments>
  std::pair<T*, bool> try_emplace(uint64_t key, Arguments&&... arguments) {
    if (T* known = find(key)) return {known, false};
    if (size() * 2 >= slots_.size()) grow();
    T* value = &values_.emplace_back(std::forward<Arguments>(arguments)...);
    slot(key) = {key, value};
    return {value, true};
  }

 private:
  struct Slot {
    uint64_t key = 0;
    T* value = nullptr;
  };

  Slot& slot(uint64_t key) {
    for (uint64_t index = key * 0x9e3779b97f4a7c15 >> (64 - bits_);; ++index) {
      Slot& each = slots_[index & (slots_.size() - 1)];
      if (each.value == nullptr || each.key == key) return each;
    }
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    ++bits_;
    for (const Slot& each : old) {
      if (each.value != nullptr) slot(each.key) = each;
    }
  }

  unsigned bits_ = 6;
  std::vector<Slot> slots_ = std::vector<Slot>(size_t{1} << bits_);
  std::deque<T> values_;
};

}  // namespace objcscope
