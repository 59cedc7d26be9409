// The runtime stores a Swift class's name in Swift's old mangling: _TtC5MyApp3Foo is MyApp.Foo.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace objcscope {

/// Handles plain, nested, private and generic classes, protocols, and the symbol of a class's
/// descriptor. Gives nothing for any other name, or for a generic argument such as a function.
std::optional<std::string> demangle_swift(std::string_view name);
/// For "Module.Class" only.
std::optional<std::string> mangle_swift(std::string_view name);
/// Whether `text` has the form "Box<Node>", which is no expression.
bool is_generic_name(std::string_view text);
/// Spaces make no difference. Unless `qualified`, `typed` may leave out any leading "Module.".
bool same_swift_name(std::string_view typed, std::string_view name, bool qualified);

}  // namespace objcscope
