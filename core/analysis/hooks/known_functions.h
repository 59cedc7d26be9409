// The runtime's functions that compiled hooks call, by what they do with their arguments.
#pragma once

#include <string_view>

namespace objcscope {

enum class KnownFunction {
  none,
  send,
  send_stret,
  send_super,
  send_super_stret,
  returns_argument,  ///< As objc_retain does.
  stores_argument,   ///< The second, where the first points.
  loads_argument,
  looks_up_selector,  ///< Its second argument.
  never_returns,
  keeps_nothing,  ///< It calls no hook's original, whatever it is given.
};

KnownFunction known_function(std::string_view name);
/// Whether a message with this selector calls a method that its arguments or its receiver name.
bool is_invoking_selector(std::string_view selector);

}  // namespace objcscope
