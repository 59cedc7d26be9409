#pragma once

#include <optional>
#include <vector>

#include "image/image_set.h"

namespace objcscope {

struct ImagePlace {
  size_t image;
  std::optional<size_t> needed_by;  ///< The image that brought it in.
  bool at_launch;                   ///< It was inserted, or is linked by what was there at launch.
};

/// The order in which the loader runs initializers: depth first through each image's
/// dependencies, in link order. Inserted libraries come before the executable, and images that were
/// opened later follow as they came. Without the system's images, none of their headers is read.
std::vector<ImagePlace> initialization_order(ImageSet& images, Memory& memory,
                                             bool with_system = true);

/// The order in which the runtime meets the images, and so attaches their categories. objc4 walks
/// dyld's list backwards. dyld4 lists images as it loaded them: all of one image's libraries, then
/// those of each in turn. Its predecessors list an image ahead of its dependencies.
std::vector<size_t> mapping_order(ImageSet& images, Memory& memory, bool dyld4);

}  // namespace objcscope
