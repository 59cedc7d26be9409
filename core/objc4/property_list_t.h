#pragma once

#include "objc4/runtime.h"

namespace objcscope {

struct property_t {
  std::string name;
  std::string attributes;

  /// The text after `code` in the attributes: 'V' gives the ivar and 'G' a custom getter.
  std::optional<std::string> attribute(char code) const;
  /// Its getter's selector and, unless it is read-only, its setter's.
  std::vector<std::string> accessors() const;
  bool is_dynamic() const { return attribute('D').has_value(); }
};

std::vector<property_t> read_property_list(Runtime& runtime, uint64_t address);

}  // namespace objcscope
