#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace objcscope {

struct FlagName {
  int bit;
  const char* name;
};

/// The names of the bits that are set; a bit with no name is "bit N".
inline std::vector<std::string> flag_names(uint32_t flags, std::span<const FlagName> known) {
  std::vector<std::string> names;
  for (int bit = 31; bit >= 0; --bit) {
    if ((flags >> bit & 1) == 0) continue;
    names.push_back("bit " + std::to_string(bit));
    for (const FlagName& flag : known) {
      if (flag.bit == bit) names.back() = flag.name;
    }
  }
  return names;
}

}  // namespace objcscope
