// Whether a method still holds the code that it was compiled with, and if not, whose it holds.
#pragma once

#include "analysis/methods/method_table.h"

namespace objcscope {

class Swizzles {
 public:
  Swizzles(Runtime& runtime, ClassTable& classes, MethodTable& methods)
      : runtime_(runtime), classes_(classes), methods_(methods) {}

  /// Absent where there is no evidence either way. `symbol` names the IMP if the caller has
  /// looked; a name that fits spares opening the image's file.
  std::optional<bool> is_replaced(const Method& method, const std::string* symbol = nullptr);
  /// The IMP that the method was compiled with, from its list or from the file on disk.
  std::optional<uint64_t> original(const Method& method);
  /// The method, among those of this one's class and superclasses, that was compiled with the
  /// code that this one now holds. It needs no symbols.
  std::optional<Method> donor(const Method& method);
  /// The method of this class alone, in a list of this image, that was compiled with `imp`.
  std::optional<Method> compiled_with(uint64_t imp, const Level& level, size_t image);

 private:
  Memory* file_of(size_t image);
  std::vector<uint64_t> originals_on_disk(const MethodList& list);
  std::optional<bool> judge_by_symbols(const Method& method);

  Runtime& runtime_;
  ClassTable& classes_;
  MethodTable& methods_;
  std::unordered_map<size_t, std::unique_ptr<Memory>> files_;
  uint64_t cached_bytes_ = 0;          // In files_.
  std::optional<uint64_t> last_list_;  // Its address. Callers go through a list at a time.
  std::vector<uint64_t> last_originals_;
};

}  // namespace objcscope
