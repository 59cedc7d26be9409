#include "target/error.h"

#include <array>
#include <charconv>

namespace objcscope {

std::string hex(uint64_t value) {
  std::array<char, 18> text{'0', 'x'};
  return {text.data(), std::to_chars(text.data() + 2, text.data() + text.size(), value, 16).ptr};
}

}  // namespace objcscope
