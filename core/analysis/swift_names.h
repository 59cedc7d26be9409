// The runtime stores a Swift class's name in Swift's old mangling: _TtC5MyApp3Foo is MyApp.Foo.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace objcscope {

/// Handles plain, nested and private classes; nothing for any other name, generics included.
std::optional<std::string> demangle_swift(std::string_view name);
/// For "Module.Class" only.
std::optional<std::string> mangle_swift(std::string_view name);

}  // namespace objcscope
