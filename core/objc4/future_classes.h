#pragma once

#include <unordered_map>

#include "objc4/objc_class.h"

namespace objcscope {

/// A future class is a copy on the heap that takes the name and the metaclass of a compiled class.
/// Nothing in the compiled class says so, and it stays lazy for good; only the name table tells.
class FutureClasses {
 public:
  explicit FutureClasses(Runtime& runtime) : runtime_(runtime) {}

  /// The address of the future class that stands for `cls`, or 0.
  uint64_t replacement(const objc_class& cls, std::string_view name);

 private:
  uint64_t search(const objc_class& cls, std::string_view name);
  void read_all();

  Runtime& runtime_;
  int searches_ = 0;
  std::optional<std::unordered_map<uint64_t, uint64_t>> by_metaclass_;
};

}  // namespace objcscope
