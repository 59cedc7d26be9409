#include "analysis/heap/source_names.h"

#include <algorithm>
#include <charconv>

namespace objcscope {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

// `$s3App5StoreC6sharedACvpZ` is App.Store.shared. Swift's own LLDB gives the name and the type.
std::optional<std::string> swift_global(std::string_view symbol) {
  if (const size_t type = symbol.find(" : "); type != symbol.npos) {
    const size_t start = symbol.starts_with("static ") && type > 7 ? 7 : 0;
    return std::string(symbol.substr(start, type - start));
  }
  if (!symbol.starts_with("$s") || !(symbol.ends_with("vp") || symbol.ends_with("vpZ"))) return {};
  std::string path;
  std::string_view rest = symbol.substr(2);
  for (bool is_module = true;; is_module = false) {
    size_t length = 0;
    const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), length).ptr;
    // A leading zero means that the name borrows words from an earlier one.
    if (length == 0 || rest[0] == '0') return {};
    rest.remove_prefix(end - rest.data());
    if (length >= rest.size()) return {};
    path += (is_module ? "" : ".") + std::string(rest.substr(0, length));
    rest.remove_prefix(length);
    if (is_module) continue;
    if (std::string_view("CVO").find(rest[0]) == rest.npos) return path;
    rest.remove_prefix(1);
  }
}

std::optional<std::string> method_of(Inspector& inspector, const Class& cls,
                                     const std::string& selector, size_t image) {
  for (const Side side : {Side::class_, Side::instance}) {
    const Lookup lookup = inspector.methods.find(cls, side, selector);
    for (const Method& each : lookup.found) {
      if (each.list->image == image)
        return (side == Side::class_ ? "+[" : "-[") + cls.name + " " + selector + "]";
    }
  }
  return {};
}

// Clang names a method's static after the selector alone. A singleton is of the method's own class.
// For any other static, the selector has to be that of just one of the image's methods.
std::optional<std::string> method_with_static(Inspector& inspector, const std::string& selector,
                                              size_t image, const Class* held) {
  if (held != nullptr) {
    for (const Level& level : inspector.classes.chain(*held, Side::instance).levels) {
      if (level.cls->image != image) continue;
      if (auto own = method_of(inspector, *level.cls, selector, image)) return own;
    }
  }
  if (inspector.images.is_system(image) || !inspector.target.find_symbols(selector, image).empty())
    return {};
  const std::vector<const Class*> classes = inspector.classes.in_image(image);
  inspector.methods.prefetch(classes, Detail::entries);
  std::optional<std::string> found;
  for (const Class* cls : classes) {
    inspector.report.step("naming globals", 0, 0);
    auto method = method_of(inspector, *cls, selector, image);
    if (method && found) return {};
    if (method) found = std::move(method);
  }
  return found;
}

}  // namespace

std::string as_in_source(std::string_view function) {
  const size_t end = function.rfind("_block_invoke");
  const size_t start = function.find_first_not_of(kDecimalDigits, 2);
  if (!function.starts_with("__") || end == function.npos || start >= end)
    return std::string(function);
  return "a block in " + std::string(function.substr(start, end - start));
}

std::optional<GlobalName> name_global(Inspector& inspector, uint64_t address, const Class* held) {
  const auto symbol = inspector.target.symbol_at(address);
  const auto image = inspector.images.at(address);
  if (!symbol || !image) return {};
  const uint64_t offset = address - symbol->address;
  std::string_view name = symbol->name;
  if (auto swift = swift_global(name)) return GlobalName{std::move(*swift), {}, offset};
  if (const size_t end = name.rfind("]::"); end != name.npos) {  // In Objective-C++.
    return GlobalName{std::string(name.substr(end + 3)), std::string(name.substr(0, end + 1)),
                      offset};
  }
  // The compiler numbers namesakes, and the pieces that it splits a variable into.
  size_t dot = name.rfind('.');
  for (; dot != name.npos && name.find_first_not_of(kDecimalDigits, dot + 1) == name.npos;
       dot = name.rfind('.')) {
    name = name.substr(0, dot);
  }
  if (dot == name.npos || dot == 0 || name.starts_with("$"))
    return GlobalName{std::string(name), {}, offset};
  const std::string function(name.substr(0, dot));
  const auto method = [&] { return method_with_static(inspector, function, *image, held); };
  return GlobalName{std::string(name.substr(dot + 1)),
                    probe(method).value_or(std::nullopt).value_or(as_in_source(function)), offset};
}

std::optional<std::string> line_of(Inspector& inspector, const Shape& shape) {
  return shape.invoke != 0 ? inspector.block_source(shape.invoke).line : std::nullopt;
}

}  // namespace objcscope
