#pragma once

#include <optional>
#include <vector>

#include "image/image_set.h"

namespace objcscope {

struct ImagePlace {
  size_t image;
  std::optional<size_t> needed_by;  ///< The image that brought it in.
  bool at_launch;                   ///< The executable links it, directly or not.
};

/// The order in which the loader runs initializers: depth first through each image's
/// dependencies, in link order. Images that the executable does not link follow as they came.
std::vector<ImagePlace> initialization_order(ImageSet& images, Memory& memory);

/// The order in which the runtime meets the images, and so attaches their categories. Dependencies
/// go first here too, but siblings go in reverse: objc4 walks dyld's list backwards.
std::vector<ImagePlace> mapping_order(ImageSet& images, Memory& memory);

}  // namespace objcscope
