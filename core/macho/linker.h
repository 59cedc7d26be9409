// Does dyld's part for a set of files: gives each an address and binds them to one another.
#pragma once

#include "macho/link_graph.h"
#include "macho/stand_ins.h"

namespace objcscope::macho {

/// `images` are in load order, and end up at rising addresses.
void place_images(const Images& images);

/// `images` are in load order and placed.
StandIns bind_images(const Images& images);

}  // namespace objcscope::macho
