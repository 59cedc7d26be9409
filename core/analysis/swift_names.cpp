#include "analysis/swift_names.h"

#include <charconv>

namespace objcscope {
namespace {

std::optional<std::string_view> take_identifier(std::string_view& text) {
  size_t length = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
  const auto digits = static_cast<size_t>(end - text.data());
  if (error != std::errc() || length == 0 || length > text.size() - digits) return {};
  const std::string_view identifier = text.substr(digits, length);
  text.remove_prefix(digits + length);
  return identifier;
}

}  // namespace

std::optional<std::string> demangle_swift(std::string_view name) {
  if (!name.starts_with("_TtC")) return {};
  // One letter for each enclosing class, struct or enum, then the module and each name.
  const size_t start = name.find_first_not_of("CVO", 3);
  if (start == std::string_view::npos) return {};
  name.remove_prefix(start);
  std::string demangled = "Swift";
  if (name.starts_with('s')) {
    name.remove_prefix(1);
  } else if (const auto module = take_identifier(name)) {
    demangled = *module;
  }
  for (size_t depth = start - 3; depth > 0; --depth) {
    if (name.starts_with('P')) {  // A private class carries a hash of its file's name.
      name.remove_prefix(1);
      take_identifier(name);
    }
    const auto part = take_identifier(name);
    if (!part) return {};
    demangled.append(".").append(*part);
  }
  return name.empty() ? std::optional(demangled) : std::nullopt;
}

std::optional<std::string> mangle_swift(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos || dot != name.rfind('.')) return {};
  const auto counted = [](std::string_view part) {
    return std::to_string(part.size()).append(part);
  };
  const std::string_view module = name.substr(0, dot);
  return "_TtC" + (module == "Swift" ? "s" : counted(module)) + counted(name.substr(dot + 1));
}

}  // namespace objcscope
