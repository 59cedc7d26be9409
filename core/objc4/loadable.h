// The two queues of +load methods that are scheduled but not yet in a running batch.
#pragma once

#include "objc4/runtime.h"

namespace objcscope {

struct loadable {
  uint64_t subject;  ///< A class or a category_t; null if withdrawn.
  uint64_t method;
};

struct LoadableQueue {
  uint64_t address;
  std::optional<uint32_t> allocated;
  std::vector<loadable> entries;
};

/// Both throw if libobjc has no symbols for the queue.
LoadableQueue read_loadable_classes(Runtime& runtime);
LoadableQueue read_loadable_categories(Runtime& runtime);

}  // namespace objcscope
