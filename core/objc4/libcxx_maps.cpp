#include "objc4/libcxx_maps.h"

#include <unordered_set>

namespace objcscope::libcxx {
namespace {

constexpr uint64_t kHashNodeSize = 32;
constexpr uint64_t kTreeNodeSize = 56;

// Throws unless the node is new and whole.
void visit(Runtime& runtime, std::unordered_set<uint64_t>& seen, uint64_t node, uint64_t size) {
  runtime.report.step("reading associations", seen.size(), 0);
  if (!seen.insert(node).second || seen.size() > kMaxTableBuckets) {
    corrupt(node, "map node", "is in a cycle");
  }
  runtime.memory.u64(node);
  runtime.memory.u64(node + size - 8);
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
  const uint64_t claimed = runtime.memory.u64(map + 24);
  runtime.report.attempt("a hash chain", [&] {
    for (uint64_t node = runtime.pointer(map + 16); node != 0; node = runtime.pointer(node)) {
      visit(runtime, seen, node, kHashNodeSize);
      pairs.push_back(node + 16);
    }
    check_size(map, claimed, pairs.size());
  });
  return pairs;
}

std::vector<uint64_t> map_pairs(Runtime& runtime, uint64_t map) {
  std::vector<uint64_t> pairs;
  std::vector<uint64_t> ancestors;
  std::unordered_set<uint64_t> seen;
  const uint64_t claimed = runtime.memory.u64(map + 16);
  int failures = 0;
  for (uint64_t node = runtime.pointer(map + 8); node != 0 || !ancestors.empty();) {
    if (node == 0) {
      pairs.push_back(ancestors.back() + 32);
      node = runtime.pointer(ancestors.back() + 8);
      ancestors.pop_back();
    } else if (failures < kMaxBadElements &&
               runtime.report.attempt(
                   "a std::map", [&] { visit(runtime, seen, node, kTreeNodeSize); })) {
      ancestors.push_back(node);
      node = runtime.pointer(node);
    } else {
      ++failures;
      node = 0;  // Only this branch is lost.
    }
  }
  runtime.report.attempt("a std::map", [&] { check_size(map, claimed, pairs.size()); });
  return pairs;
}

bool looks_like_unordered_map(Runtime& runtime, uint64_t map) {
  // objc4 never changes the default max_load_factor.
  return runtime.memory.get<float>(map + 32) == 1.0F &&
         runtime.memory.u64(map + 24) <= runtime.memory.u64(map + 8);
}

}  // namespace objcscope::libcxx
