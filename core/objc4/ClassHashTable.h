#pragma once

#include "objc4/runtime.h"

namespace objcscope {

/// The shared cache's own table of its classes. It gives all their names in a few reads, where the
/// images take one or more each.
struct ClassHashTable {
  struct Entry {
    std::string_view name;
    uint64_t cls;
  };

  Memory::Range cache;        ///< All of the shared cache.
  std::vector<Entry> loaded;  ///< The classes of the images that are loaded.

  /// The table counts from the start of the cache, which is found from the address of a class that
  /// is in it, NSObject. Throws unless that leads to the cache's header, as with an unknown format.
  static ClassHashTable read(Runtime& runtime, uint64_t nsobject);

  /// The cache's copies of the loaded images' protocols, from a second table of the same form.
  std::vector<Entry> protocols(Runtime& runtime) const;

  bool covers(uint64_t address) const { return address - cache.address < cache.size; }
};

}  // namespace objcscope
