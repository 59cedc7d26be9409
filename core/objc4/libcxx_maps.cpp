#include "objc4/libcxx_maps.h"

#include <unordered_set>

namespace objcscope::libcxx {
namespace {

void visit(std::unordered_set<uint64_t>& seen, uint64_t node) {
  if (!seen.insert(node).second || seen.size() > kMaxTableBuckets) {
    corrupt(node, "map node", "is in a cycle");
  }
}

void check_size(uint64_t map, uint64_t claimed, size_t found) {
  if (claimed == found) return;
  corrupt(map, "map",
          "claims " + std::to_string(claimed) + " entries and holds " + std::to_string(found));
}

}  // namespace

std::vector<uint64_t> unordered_map_pairs(Runtime& runtime, uint64_t map) {
  std::vector<uint64_t> pairs;
  std::unordered_set<uint64_t> seen;
  for (uint64_t node = runtime.pointer(map + 16); node != 0; node = runtime.pointer(node)) {
    visit(seen, node);
    pairs.push_back(node + 16);
  }
  check_size(map, runtime.memory.u64(map + 24), pairs.size());
  return pairs;
}

std::vector<uint64_t> map_pairs(Runtime& runtime, uint64_t map) {
  std::vector<uint64_t> pairs;
  std::vector<uint64_t> ancestors;
  std::unordered_set<uint64_t> seen;
  for (uint64_t node = runtime.pointer(map + 8); node != 0 || !ancestors.empty();) {
    if (node != 0) {
      visit(seen, node);
      ancestors.push_back(node);
      node = runtime.pointer(node);
    } else {
      pairs.push_back(ancestors.back() + 32);
      node = runtime.pointer(ancestors.back() + 8);
      ancestors.pop_back();
    }
  }
  check_size(map, runtime.memory.u64(map + 16), pairs.size());
  return pairs;
}

bool looks_like_unordered_map(Runtime& runtime, uint64_t map) {
  // objc4 never changes the default max_load_factor.
  return runtime.memory.get<float>(map + 32) == 1.0F &&
         runtime.memory.u64(map + 24) <= runtime.memory.u64(map + 8);
}

}  // namespace objcscope::libcxx
