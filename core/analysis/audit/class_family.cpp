#include "analysis/audit/class_family.h"

#include <algorithm>
#include <ranges>

namespace objcscope {

ClassFamilies::ClassFamilies(Audit& audit, const std::vector<const Class*>& classes)
    : audit_(audit), inspector_(audit.inspector), classes_(classes) {
  for (size_t image = 0; image < inspector_.images.size(); ++image) {
    if (!is_near(image)) continue;
    for (const Category* category : inspector_.categories.in_image(image))
      categories_[category->target].push_back(category);
  }
}

bool ClassFamilies::is_near(std::optional<size_t> image) const {
  return image && (audit_.concerns(image) || !inspector_.images.is_system(*image));
}

const std::vector<Declarations>& ClassFamilies::declarations(const Class& cls) {
  const auto [entry, added] = declarations_.try_emplace(reinterpret_cast<uintptr_t>(&cls));
  std::vector<Declarations>& all = *entry;
  if (!added) return all;
  inspector_.report.attempt(cls.name, [&] {
    if (cls.data) {
      const auto own = [&](Side side, ListKind kind) {
        return base_list(inspector_, inspector_.classes.side(cls, side)->ro, kind);
      };
      const bool near = is_near(cls.image) && !cls.is_unbuilt;
      all.push_back({&cls.name, cls.image, own(Side::instance, ListKind::protocols),
                     near ? own(Side::instance, ListKind::properties) : 0,
                     near ? own(Side::class_, ListKind::properties) : 0});
    }
    if (!is_extended(cls)) return;
    for (const Category* each : categories_[&cls]) {
      all.push_back({&each->owner, each->image, each->protocols, each->instanceProperties,
                     each->classProperties(inspector_)});
    }
  });
  return all;
}

const std::vector<property_t>& ClassFamilies::properties(const Declarations& declarations,
                                                         Side side) {
  const uint64_t list = declarations.properties(side);
  const auto [entry, added] = properties_.try_emplace(list);
  std::vector<property_t>& properties = entry->second;
  if (added) {
    inspector_.report.attempt(*declarations.owner,
                              [&] { properties = read_property_list(inspector_, list); });
  }
  return properties;
}

const std::vector<const Class*>& ClassFamilies::descendants(const Class& cls) {
  if (!descendants_) {
    descendants_.emplace();
    for (const Class* each : classes_) {
      if (!is_near(each->image)) continue;
      inspector_.report.step("finding subclasses", 0, classes_.size());
      for (const Level& above : inspector_.classes.chain_above({each, Side::instance}).levels)
        (*descendants_)[above.cls].push_back(each);
    }
  }
  return (*descendants_)[&cls];
}

const ClassFamilies::Index& ClassFamilies::index(const Class& cls, Side side) {
  const auto [entry, added] = indexes_[side == Side::instance ? 0 : 1].try_emplace(&cls);
  Index& index = entry->second;
  if (!added) return index;
  for (const MethodList& list : inspector_.methods.of(cls, side, Detail::entries).lists) {
    for (const method_t& each : list.methods) {
      if (each.is_named()) {
        index.by_name.try_emplace(each.name, Method{&list, &each});
      } else {
        index.unnamed.try_emplace(each.selector, Method{&list, &each});
      }
    }
  }
  return index;
}

const Method* ClassFamilies::named_method(const Class& cls, Side side, std::string_view selector) {
  const auto& methods = index(cls, side).by_name;
  const auto found = methods.find(selector);
  return found != methods.end() ? &found->second : nullptr;
}

bool ClassFamilies::is_added_to_an_unseen_class(Side side, std::string_view selector) {
  return std::ranges::any_of(categories_, [&](const auto& extended) {
    const Class* cls = extended.first;
    return cls != nullptr && !cls->data && named_method(*cls, side, selector) != nullptr;
  });
}

std::optional<Method> ClassFamilies::overridden(const Chain& chain, const Method& method) {
  const MethodList& list = *method.list;
  // A relative list goes through selector references, and realizing a class fixes up any other.
  const bool is_uniqued =
      list.format != MethodFormat::pointers || inspector_.classes.is_realized(*list.cls);
  for (const Level& level : chain.levels | std::views::drop(1)) {
    if (level.side != list.side) break;
    if (const Method* named = named_method(*level.cls, level.side, method.entry->name))
      return *named;
    const auto& unnamed = index(*level.cls, level.side).unnamed;
    if (unnamed.empty()) continue;
    if (!is_uniqued) {
      const Lookup lookup = inspector_.methods.find(*level.cls, level.side, method.entry->name);
      if (lookup.winner() != nullptr) return *lookup.winner();
    } else if (const auto found = unnamed.find(method.entry->selector); found != unnamed.end()) {
      return found->second;
    }
  }
  return {};
}

}  // namespace objcscope
