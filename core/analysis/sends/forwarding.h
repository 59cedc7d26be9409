// What the runtime tries when no list has a selector.
#pragma once

#include "analysis/inspector/inspector.h"

namespace objcscope {

/// The resolver and forwarding methods of `receiver`, in the order that they are tried.
std::vector<Method> fallbacks(Inspector& inspector, const Level& receiver);
/// Those of them that may handle a message. NSObject's own only refuse it.
std::vector<Method> forwarders(Inspector& inspector, const Level& receiver);

/// Every selector that a lookup along `path` could find.
std::vector<std::string_view> selectors_in(Inspector& inspector, const Chain& path);

}  // namespace objcscope
