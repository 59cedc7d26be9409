// What is allocated, and what each allocation is. That is exact where the allocator can be decoded.
// Otherwise objects are sought by their isas, and plain memory between them is not known.
#pragma once

#include "analysis/heap/classifier.h"
#include "libmalloc/zones.h"

namespace objcscope {

/// How many addresses an answer lists for one class, path or cycle.
inline constexpr size_t kMostListed = 1000;

/// What every answer about the heap starts with.
struct HeapResult {
  /// False if the allocator could not be decoded, so that objects were sought by their isas. Some
  /// may then be missed, and some that were freed may be counted.
  bool exact = true;
  std::vector<std::string> allocators;  ///< Those that were decoded, such as "nanov2".
};

class Heap {
 public:
  /// Throws if nothing can be said of the heap.
  explicit Heap(Inspector& inspector);

  uint32_t size() const { return static_cast<uint32_t>(malloc_.blocks.size()); }
  /// The allocation that `address` lies in, or kNone.
  uint32_t find(uint64_t address) const;
  /// It has its shape once `walk` has come to it.
  Holder operator[](uint32_t node) const {
    return {malloc_.blocks[node].address, malloc_.blocks[node].size, &shapes[shape_ids_[node]]};
  }
  const Shape& shape(uint32_t node) const { return shapes[shape_ids_[node]]; }
  const std::vector<Memory::Range>& allocators_memory() const { return malloc_.owned; }
  HeapResult result() const { return {exact_, malloc_.allocators}; }

  /// Gives each allocation its shape, in the order of their addresses. `batch` is called for each
  /// run of them while their memory is at hand; without it only their first words are read.
  void walk(const std::function<void(uint32_t first, uint32_t end)>& batch = {});

  Shapes shapes;

 private:
  void index();
  void scan();
  void classify(uint32_t first, uint32_t end);

  Inspector& inspector_;
  MallocHeap malloc_;
  bool exact_;
  Classifier classifier_;
  std::vector<uint32_t> shape_ids_;
  std::vector<bool> was_scanned_;
  std::vector<uint64_t> landmarks_;  // Every 64th address, which the CPU's cache can hold.
};

}  // namespace objcscope
