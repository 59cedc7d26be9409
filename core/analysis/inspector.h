#pragma once

#include "analysis/stacks.h"
#include "analysis/swizzles.h"
#include "objc4/tagged_pointer.h"

namespace objcscope {

/// All that one command learns of a target. Nothing in it outlives the command, so no answer can
/// be stale.
class Inspector : public Runtime {
 public:
  using Runtime::Runtime;

  TaggedPointers& tagged() { return tagged_ ? *tagged_ : tagged_.emplace(*this); }
  /// "name", or "name+12" inside it.
  std::optional<std::string> symbol_name(uint64_t address) {
    auto symbol = target.symbol_at(address);
    if (!symbol) return {};
    if (symbol->address != address) symbol->name += "+" + std::to_string(address - symbol->address);
    return std::move(symbol->name);
  }

  ClassTable classes{*this};
  CategoryTable categories{*this, classes};
  MethodTable methods{*this, classes, categories};
  Swizzles swizzles{*this, classes, methods};
  Stacks stacks{*this};

 private:
  std::optional<TaggedPointers> tagged_;
};

}  // namespace objcscope
