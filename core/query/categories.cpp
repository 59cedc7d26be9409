#include "query/categories.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/records/read_records.h"
#include "analysis/sends/evaluate.h"
#include "objc4/header_info.h"
#include "objc4/property_list_t.h"
#include "objc4/protocol_list_t.h"

namespace objcscope {
namespace {

/// The Swift class that holds each category's lists. Without a descriptor, nothing else ties a
/// class to its stub.
using SwiftOwners = std::unordered_map<const Category*, const Class*>;

SwiftOwners swift_owners(Inspector& inspector, const std::vector<const Class*>& classes) {
  SwiftOwners owners;
  for (const Class* cls : classes) {
    if (!cls->data || !cls->data->is_swift || !cls->data->is_realized()) continue;
    std::vector<OwnedList> lists;
    for (const Side side : {Side::instance, Side::class_}) {
      for (const ListKind kind : {ListKind::methods, ListKind::properties, ListKind::protocols}) {
        inspector.methods.owned_lists(*cls, side, kind, lists);
      }
    }
    for (const OwnedList& list : lists) {
      if (list.kind == OwnerKind::category)
        owners[inspector.categories.owner_of(list.address)] = cls;
    }
  }
  return owners;
}

const Class* target_of(const Category& category, const SwiftOwners& owners) {
  const auto found = owners.find(&category);
  return category.target->is_stub && found != owners.end() ? found->second : category.target;
}

// A category is attached if its lists are in the class's. One without lists can only be judged
// by whether it still waits.
bool is_attached(Inspector& inspector, const Category& category, const Class& cls) {
  if (cls.is_unbuilt) return false;
  // A future class takes its part at once, while its metaclass may stay lazy.
  const bool judged_by_instances =
      cls.data && cls.data->has(class_rw_t::RW_FUTURE) &&
      (category.instanceMethods | category.protocols | category.instanceProperties) != 0;
  bool has_methods = false;
  for (const Side side : {Side::instance, Side::class_}) {
    if (category.methods(side) == 0 || cls.is_stub) continue;
    if (side == Side::class_ && judged_by_instances) continue;
    const auto& lists = inspector.methods.of(cls, side).lists;
    const auto list = std::ranges::find(lists, category.methods(side), &MethodList::address);
    if (list == lists.end() || !list->attached) return false;
    has_methods = true;
  }
  if (has_methods) return true;
  if (!inspector.target.has_process()) return inspector.classes.is_realized(cls);
  if (const uint64_t own =
          category.protocols != 0 ? category.protocols : category.instanceProperties;
      own != 0 && !cls.is_stub) {
    std::vector<OwnedList> lists;
    inspector.methods.owned_lists(
        cls, Side::instance, category.protocols != 0 ? ListKind::protocols : ListKind::properties,
        lists);
    const auto list = std::ranges::find(lists, own, &OwnedList::address);
    if (list != lists.end()) return list->attached;
  }
  const auto waiting = inspector.categories.waiting(cls, Side::instance);
  return (cls.is_stub || inspector.classes.is_realized(cls)) &&
         std::ranges::find(waiting, &category) == waiting.end();
}

// Without the runtime's list of images the load order is predicted, but a class's lists are fact.
void check_order(Inspector& inspector, const std::vector<const Category*>& listed) {
  std::map<std::pair<const Class*, Side>, const MethodList*> behind;
  for (const Category* category : listed) {
    for (const Side side : {Side::instance, Side::class_}) {
      if (category->methods(side) == 0 || !category->target->data) continue;
      const auto& lists = inspector.methods.of(*category->target, side).lists;
      const auto list = std::ranges::find(lists, category->methods(side), &MethodList::address);
      if (list == lists.end()) continue;
      const MethodList* earlier = std::exchange(behind[{category->target, side}], &*list);
      if (earlier == nullptr || earlier >= &*list) continue;
      inspector.report.warn(ErrorKind::caution,
                            earlier->owner + " wins over " + list->owner +
                                ", so their images were not loaded in the order shown");
    }
  }
}

std::vector<std::string_view> category_selectors(Inspector& inspector, const Category& category,
                                                 Side side) {
  std::vector<std::string_view> names;
  method_list_t::find(inspector, category.methods(side), category.target->data,
                      [&](const method_t& each) { return names.push_back(each.name), false; });
  return names;
}

}  // namespace

CategoriesResult query_categories(Inspector& inspector, const std::optional<ClassOperand>& subject,
                                  const std::optional<ImagePattern>& image, bool raw) {
  inspector.check_lock(Root::runtime_lock);
  const ImageFilter filter(inspector.images, image);
  const Class* cls = subject ? &evaluate_class(inspector, *subject, &filter) : nullptr;
  std::vector<const Category*> selected = inspector.categories.all();
  SwiftOwners owners;
  if (std::ranges::any_of(selected, [](const Category* each) {
        return each->target->is_stub && !each->target->data;
      })) {
    owners = swift_owners(inspector, cls != nullptr ? std::vector{cls} : inspector.classes.all());
  }
  std::erase_if(selected, [&](const Category* category) {
    return !filter(category->image) ||
           (cls != nullptr && category->target != cls && target_of(*category, owners) != cls);
  });
  std::vector<const Class*> targets;
  targets.reserve(selected.size());
  for (const Category* category : selected) targets.push_back(category->target);
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  inspector.methods.prefetch(targets);

  CategoriesResult result;
  RecordList found(inspector);
  if (cls != nullptr) result.class_ = cls->name;
  for (const Category* category : selected) {
    inspector.report.step("listing categories", result.categories.size(), selected.size());
    CategoryInfo info{category->owner,
                      category->target->name,
                      inspector.images.name(category->image),
                      false,
                      category->image && inspector.images.is_system(*category->image),
                      category->address};
    inspector.report.attempt(category->owner, [&] {
      info.attached = is_attached(inspector, *category, *target_of(*category, owners));
      info.protocols = read_protocol_list(inspector, category->protocols);
      for (const uint64_t list :
           {category->instanceProperties, category->classProperties(inspector)}) {
        for (const auto& property : read_property_list(inspector, list))
          info.properties.push_back(property.name);
      }
      info.instance_methods = category_selectors(inspector, *category, Side::instance);
      info.class_methods = category_selectors(inspector, *category, Side::class_);
    });
    result.categories.push_back(std::move(info));
    if (raw)
      found.add_all([&](RecordPlaces& out) { add_category_places(inspector, *category, out); });
  }
  result.records = std::move(found.records);
  for (size_t i = 0; cls == nullptr && i < inspector.images.size(); ++i) {
    if (filter.active() ? !filter(i) : inspector.images.is_system(i)) continue;
    for (const Category& category : inspector.categories.ignored_in(i))
      result.ignored.push_back({category.owner, inspector.images.name(i), category.address});
  }
  if (inspector.target.has_process() && !read_header_list(inspector)) {
    check_order(inspector, selected);
  }
  return result;
}

}  // namespace objcscope
