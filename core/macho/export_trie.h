#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "target/bytes.h"

namespace objcscope::macho {

struct Export {
  enum class Kind { offset, absolute, reexport };

  Kind kind = Kind::offset;
  bool weak = false;
  uint64_t value = 0;              ///< From the header, or as it stands, or a library ordinal.
  std::string_view original_name;  ///< A re-exported symbol's name in its own library.
};

/// Enough for millions of lookups in real tries, and spent in seconds on a hostile one.
inline Budget lookup_budget() {
  return {uint64_t{8} << 30, "looking up its symbols takes more work than any real file needs"};
}

/// Looks up `name`, with its leading underscore.
std::optional<Export> find_export(Bytes trie, std::string_view name, Budget& budget);

}  // namespace objcscope::macho
