#include "analysis/hooks/property_keys.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace objcscope {
namespace {

struct AccessorKeys {
  std::set<uint64_t> gets;
  std::set<uint64_t> sets;
  bool stores_argument = false;
  bool returns_associated = false;
  /// It uses no other key, not even through another method.
  bool is_plain = true;
};

AccessorKeys keys_of_accessor(HookCode& code, const Method& method) {
  const OnwardCalls& calls =
      code.calls(code.inspector.methods.imp(method), method, CodeRole::accessor);
  AccessorKeys found{.returns_associated = calls.returns_associated};
  for (const KeyUse& use : calls.keys) {
    if (!use.is_cmd && !use.key) return {};
    (use.sets ? found.sets : found.gets).insert(use.key.value_or(method.entry->selector));
    found.stores_argument |= use.stores_argument;
  }
  found.is_plain = !calls.may_do_more && std::ranges::none_of(calls.calls, [](const auto& call) {
    return call.to_self && !call.selector.ends_with("ChangeValueForKey:");
  });
  return found;
}

std::optional<Method> setter_beside(const MethodList& list, std::string_view getter) {
  const auto setter_for = [](std::string_view name) {
    const auto first = static_cast<char>(std::toupper(static_cast<unsigned char>(name[0])));
    return "set" + (first + std::string(name.substr(1))) + ":";
  };
  std::vector<std::string> names{setter_for(getter)};
  if (getter.starts_with("is") && getter.size() > 2) names.push_back(setter_for(getter.substr(2)));
  if (const size_t at = getter.find('_') + 1; at > 0 && at < getter.size())  // sd_setImage:
    names.push_back(std::string(getter.substr(0, at)) + setter_for(getter.substr(at)));
  for (const method_t& entry : list.methods) {
    if (std::ranges::count(names, entry.name) > 0) return {{&list, &entry}};
  }
  return {};
}

// Several properties may rightly keep their values inside one object that the first use makes.
// Such a setter reads the key too, and such a getter does not return what it read.
std::optional<uint64_t> storage_key(const AccessorKeys& getter, const AccessorKeys& setter) {
  if (setter.sets.size() == 1 && (setter.stores_argument || setter.gets.empty())) {
    const bool is_sure = setter.sets == getter.gets || (getter.is_plain && setter.is_plain);
    return is_sure ? std::optional(*setter.sets.begin()) : std::nullopt;
  }
  const bool is_lazy =
      setter.sets.empty() && getter.returns_associated && getter.sets == getter.gets;
  return is_lazy ? std::optional(*getter.gets.begin()) : std::nullopt;
}

}  // namespace

std::vector<PropertyKeys> property_keys(HookCode& code, const Level& level) {
  Inspector& inspector = code.inspector;
  std::vector<Method> getters;
  std::vector<Memory::Range> starts;
  for (const MethodList& list : inspector.methods.of_app(*level.cls, level.side).lists) {
    if (!list.image || inspector.images.is_system(*list.image)) continue;
    // The linker merges the categories on a class of the same image into the class's own list.
    for (const method_t& entry : list.methods) {
      if (entry.name.empty() || entry.name.find_first_of(":.") != entry.name.npos) continue;
      if (list.kind != OwnerKind::category && !setter_beside(list, entry.name)) continue;
      getters.push_back({&list, &entry});
      starts.push_back({inspector.methods.imp(getters.back()), 1});
    }
  }
  inspector.memory.prefetch(starts);
  std::vector<PropertyKeys> found;
  std::unordered_set<std::string_view> names;
  for (const Method& getter : getters) {
    const bool is_shadowed = !names.insert(getter.entry->name).second;
    const AccessorKeys read = keys_of_accessor(code, getter);
    if (read.gets.size() != 1) continue;
    const auto setter = setter_beside(*getter.list, getter.entry->name);
    found.push_back({getter, *read.gets.begin(),
                     storage_key(read, setter ? keys_of_accessor(code, *setter) : AccessorKeys()),
                     is_shadowed});
  }
  return found;
}

}  // namespace objcscope
