#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/image_set.h"
#include "objc4/layout.h"
#include "target/report.h"

namespace objcscope {

/// libobjc's symbols.
struct Libobjc {
  Target& target;
  std::optional<size_t> image;  ///< Absent in files, which need no runtime.
  std::optional<uint64_t> symbol(std::string_view name) const;
};

OBJCSCOPE_ENUM(VersionSource, source_version, exports, user, assumed)

struct Detection {
  Layout layout;
  VersionSource source;
  std::optional<uint64_t> source_version;
};

/// Throws if the process has no Objective-C runtime.
Libobjc find_libobjc(Target& target, ImageSet& images);
/// The newest release whose export libobjc has: a lower bound.
const Release& release_from_exports(const Libobjc& libobjc);
/// The same, narrowed by local symbols where two releases export the same.
const Release& release_from_symbols(const Libobjc& libobjc);
Detection detect(const Libobjc& libobjc, ImageSet& images, Memory& memory, Report& report,
                 const std::optional<std::string>& forced_tag);

}  // namespace objcscope
