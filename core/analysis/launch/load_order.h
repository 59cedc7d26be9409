// The order in which the runtime schedules +load, rebuilt from the images. The runtime's queues
// cannot give it: a batch is taken out of them before it runs.
#pragma once

#include "analysis/inspector/inspector.h"
#include "image/image_order.h"

namespace objcscope {

OBJCSCOPE_ENUM(LoadState, done, running, pending, unknown)

struct Loadable {
  uint64_t subject;  ///< The class or the category_t.
  bool is_category;
  std::string owner;
  uint64_t imp;
  size_t turn;                      ///< Index into LoadOrder::images.
  const Class* ahead_of = nullptr;  ///< The subclass that was linked earlier and pulled it forward.
  const Class* superclass = nullptr;  ///< The nearest superclass with a +load in the same turn.
  LoadState state = LoadState::pending;
};

struct LoadTurn : ImagePlace {
  /// Whether the runtime has scheduled this image's +load methods, if its classes show it.
  std::optional<bool> scheduled;
};

/// A +load that never runs, because its class is dropped or missing.
struct SkippedLoad {
  std::string owner;
  size_t image;
};

struct LoadOrder {
  std::vector<LoadTurn> images;
  std::vector<Loadable> entries;
  std::vector<SkippedLoad> skipped;
};

/// The +load in a list of class methods, which is that of `cls` or of one of its categories.
std::optional<uint64_t> load_method(Inspector& inspector, uint64_t list, const Class* cls);

/// Without the system's images, a system superclass's +load is listed before its first subclass's.
LoadOrder load_order(Inspector& inspector, bool with_system = true);

/// Sets each entry's state, and moves those that a dlopen inside a +load has reordered. `queued`
/// holds the subjects in both queues, classes first, and is absent if they cannot be read.
void judge_load_states(Inspector& inspector, LoadOrder& order,
                       const std::optional<std::vector<uint64_t>>& queued);

}  // namespace objcscope
