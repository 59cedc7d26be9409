#include "analysis/launch/realization.h"

#include <algorithm>

#include "analysis/classes/subclasses.h"
#include "analysis/launch/load_order.h"
#include "analysis/methods/root_initialize.h"

namespace objcscope {
namespace {

using Reasons = std::vector<RealizationReason>;
using Cause = RealizationCause;

// Any realized subclass is reason enough. More are read only to find one that launch realized.
constexpr size_t kMostSubclassesAsked = 64;
constexpr size_t kMostSystemSubclassesAsked = 4;
// With fewer, an app may well have used every class of an image.
constexpr size_t kFewestForSweep = 8;

// What the images' sections of non-lazy classes and categories say.
class NonLazy {
 public:
  explicit NonLazy(Inspector& inspector) : inspector_(inspector) {}

  Reasons reasons_for(const Class& cls) {
    Reasons reasons;
    if (cls.image && cls.data && listed_in(*cls.image).classes.contains(&cls)) {
      const class_ro_t& meta = inspector_.classes.side(cls, Side::class_)->ro;
      const bool loads =
          load_method(inspector_, base_list(inspector_, meta, ListKind::methods), &cls).has_value();
      reasons.push_back({loads ? Cause::load : Cause::non_lazy, true, {}, true});
    }
    for (const size_t image : images_that_may_extend(cls)) {
      const auto [first, last] = listed_in(image).categories.equal_range(&cls);
      for (auto each = first; each != last; ++each) {
        const bool loads = load_method(inspector_, each->second->classMethods, &cls).has_value();
        reasons.push_back({loads ? Cause::category_load : Cause::non_lazy_category, true,
                           each->second->owner, true});
      }
    }
    return reasons;
  }

 private:
  struct Listed {
    std::unordered_set<const Class*> classes;
    std::multimap<const Class*, const Category*> categories;
  };

  // A category with +load has a list of class methods. One without may have no list at all.
  std::vector<size_t> images_that_may_extend(const Class& cls) {
    std::vector<size_t> images;
    for (const Method& load : inspector_.methods.find(cls, Side::class_, "load").found) {
      if (load.list->image) images.push_back(*load.list->image);
    }
    const bool of_system = cls.image && inspector_.images.is_system(*cls.image);
    if (cls.image && !of_system) images.push_back(*cls.image);
    for (size_t image = 0; !inspector_.target.has_process() && image < inspector_.images.size();)
      images.push_back(image++);
    for (const MethodList& list :
         inspector_.methods.of(cls, Side::instance, Detail::entries).lists) {
      if (list.image && !inspector_.images.is_system(*list.image)) images.push_back(*list.image);
    }
    std::ranges::sort(images);
    images.erase(std::unique(images.begin(), images.end()), images.end());
    return images;
  }

  const Listed& listed_in(size_t image) {
    const auto [entry, added] = by_image_.try_emplace(image);
    Listed& listed = entry->second;
    if (!added) return listed;
    for (const uint64_t address : inspector_.section_pointers(image, "objc_nlclslist")) {
      inspector_.report.attempt("a class with +load",
                                [&] { listed.classes.insert(&inspector_.classes.at(address)); });
    }
    for (const uint64_t address : inspector_.section_pointers(image, "objc_nlcatlist")) {
      inspector_.report.attempt("a category with +load", [&] {
        if (const Category* category = inspector_.categories.at(address))
          listed.categories.emplace(category->target, category);
      });
    }
    return listed;
  }

  Inspector& inspector_;
  std::unordered_map<size_t, Listed> by_image_;
};

std::optional<RealizationReason> subclass_reason(Inspector& inspector, NonLazy& non_lazy,
                                                 const Class& cls) {
  const bool of_system = cls.image && inspector.images.is_system(*cls.image);
  const std::vector<const Class*> below =
      inspector.target.has_process()
          ? realized_subclasses(inspector, inspector.classes, cls,
                                of_system ? kMostSystemSubclassesAsked : kMostSubclassesAsked)
          : subclasses_in_app(inspector, inspector.classes, cls);
  for (const Class* each : below) {
    if (inspector.classes.is_realized(*each) && !non_lazy.reasons_for(*each).empty())
      return {{Cause::subclass, true, each->name, true}};
  }
  if (below.empty() || !inspector.target.has_process()) return {};
  return {{Cause::subclass, true, below[0]->name}};
}

bool has_added_method(Inspector& inspector, const Class& cls) {
  for (const Side side : {Side::instance, Side::class_}) {
    for (const MethodList& list : inspector.methods.of(cls, side, Detail::entries).lists) {
      if (list.kind == OwnerKind::runtime && !list.methods.empty() &&
          !is_empty_initialize(inspector, {&list, list.methods.data()})) {
        return true;
      }
    }
  }
  return false;
}

bool are_all_realized(Inspector& inspector, const std::vector<uint64_t>& classes) {
  return std::ranges::all_of(classes, [&](uint64_t address) {
    return probe([&] { return objc_class::has_rw(inspector, address); }) == true;
  });
}

// objc_copyClassList and objc_getClassList realize every class of every image. That includes
// libobjc's own, one of which nothing else has a use for.
bool were_all_listed(Inspector& inspector, size_t image) {
  const auto listed = inspector.section_pointers(image, "objc_classlist");
  return listed.size() >= kFewestForSweep && are_all_realized(inspector, listed) &&
         are_all_realized(
             inspector,
             inspector.section_pointers(inspector.libobjc.image.value_or(image), "objc_classlist"));
}

}  // namespace

std::vector<RealizationReason> why_realized(Inspector& inspector, const Class& cls) {
  if (!inspector.classes.is_realized(cls)) return {};
  if (cls.data && cls.data->is_made_at_run_time()) return {{Cause::made_at_run_time}};
  const size_t damage = inspector.report.damage_count();
  NonLazy non_lazy(inspector);
  Reasons reasons = non_lazy.reasons_for(cls);
  if (reasons.empty()) {
    if (const auto reason = subclass_reason(inspector, non_lazy, cls)) reasons.push_back(*reason);
  }
  if (!inspector.target.has_process() || !cls.data) return reasons;

  const bool in_no_image = !inspector.images.at(cls.address);
  if (cls.data->is_swift && (cls.is_generic || in_no_image))
    reasons.push_back({Cause::built_by_swift});
  if (has_added_method(inspector, cls)) reasons.push_back({Cause::method_added});
  const objc_class& meta = *inspector.classes.side(cls, Side::class_);
  if (meta.has_reached(inspector, class_rw_t::RW_INITIALIZED | class_rw_t::RW_INITIALIZING))
    reasons.push_back({Cause::used});
  // A guess by elimination is worthless if something could not be read.
  if (!reasons.empty() || inspector.report.damage_count() != damage) return reasons;
  const bool swept = cls.image && were_all_listed(inspector, *cls.image);
  return {{swept ? Cause::all_classes : Cause::looked_up, false}};
}

}  // namespace objcscope
