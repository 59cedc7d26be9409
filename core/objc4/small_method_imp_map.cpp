#include "objc4/small_method_imp_map.h"

#include <algorithm>

#include "objc4/DenseMap.h"

namespace objcscope {
namespace {

DenseMap read_map(Runtime& runtime, uint64_t address) {
  return DenseMap::read(runtime, address, 16, KeyForm::plain);
}

}  // namespace

std::unordered_map<uint64_t, uint64_t> read_small_method_imp_map(Runtime& runtime) {
  std::unordered_map<uint64_t, uint64_t> imps;
  for (const auto& bucket :
       read_map(runtime, runtime.require(Root::small_method_imps)).live(runtime)) {
    imps[runtime.strip(bucket.key) & ~uint64_t{1}] = runtime.pointer(bucket.value);
  }
  return imps;
}

bool looks_like_small_method_imp_map(Runtime& runtime, uint64_t address) {
  const DenseMap map = read_map(runtime, address);
  if (map.entries == 0 || !map.is_consistent(runtime)) return false;
  // Bit 0 marks a Method as small, and small methods exist only in images.
  return std::ranges::all_of(map.live(runtime), [&](const DenseMap::Bucket& bucket) {
    return bucket.key % 4 == 1 && runtime.images.at(runtime.strip(bucket.key));
  });
}

}  // namespace objcscope
