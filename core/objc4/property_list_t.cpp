#include "objc4/property_list_t.h"

#include <cctype>

#include "objc4/list_array_tt.h"
#include "objc4/walk_array.h"

namespace objcscope {

std::optional<std::string> property_t::attribute(char code) const {
  // The type comes first and, in C++, may hold commas; so look from the end.
  const size_t start = attributes.rfind(std::string{',', code});
  if (start == std::string::npos) return {};
  const std::string rest = attributes.substr(start + 2);
  return rest.substr(0, rest.find(','));
}

std::vector<std::string> property_t::accessors() const {
  std::vector<std::string> selectors{attribute('G').value_or(name)};
  if (attribute('R')) return selectors;
  std::string setter = "set" + name + ":";
  setter[3] = static_cast<char>(std::toupper(static_cast<unsigned char>(setter[3])));
  selectors.push_back(attribute('S').value_or(setter));
  return selectors;
}

std::vector<property_t> read_property_list(Runtime& runtime, uint64_t address) {
  std::vector<property_t> properties;
  if (address == 0) return properties;
  const auto list = entsize_list_tt::read(runtime, address, 16);
  walk_array(runtime, {"a property list", list.entry(0), list.count, list.entsize},
             [&](uint64_t at, uint64_t) {
               const uint64_t name = runtime.pointer(at);
               runtime.memory.string(name);  // An entry without a name is no property.
               properties.push_back({runtime.text(name), runtime.text(runtime.pointer(at + 8))});
             });
  return properties;
}

}  // namespace objcscope
