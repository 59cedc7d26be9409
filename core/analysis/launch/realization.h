// Why a class is realized. The runtime does not record it, so these are the facts that would each
// have made it happen.
#pragma once

#include "analysis/inspector/inspector.h"

namespace objcscope {

OBJCSCOPE_ENUM(RealizationCause, load, non_lazy, category_load, non_lazy_category, subclass,
               made_at_run_time, built_by_swift, method_added, used, all_classes, looked_up)

struct RealizationReason {
  /// `load` and `category-load`: it, or a category on it, has +load. `non-lazy` and
  /// `non-lazy-category`: one is marked to be set up at launch without a +load. `subclass`: a
  /// subclass is realized. `used`: it or a subclass has had a message. `all-classes`: something has
  /// listed every class. `looked-up`: nothing else explains it.
  RealizationCause cause;
  /// Whether this is a fact that is enough to realize a class. Otherwise it is a guess.
  bool certain = true;
  std::optional<std::string> owner;  ///< The category or the subclass that is the cause.
  /// It realizes the class as the image is loaded, before any of the app's code can use it.
  bool at_load = false;
  OBJCSCOPE_FIELDS(RealizationReason, cause, certain, owner, at_load)
};

/// Empty if it is not realized. In files: why launch will realize it.
std::vector<RealizationReason> why_realized(Inspector& inspector, const Class& cls);

}  // namespace objcscope
