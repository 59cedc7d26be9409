// A snapshot's classes. Of the system's, it keeps only the methods that the app's bear on.
#include <algorithm>

#include "analysis/methods/root_initialize.h"
#include "analysis/snapshot/saved_swizzles.h"
#include "analysis/values/receiver.h"

namespace objcscope {
namespace {

constexpr std::array kBothSides{Side::instance, Side::class_};

// The methods that the app defines in a system class or below it.
struct AppMethods {
  struct Entry {
    const method_t* method;
    bool is_final;  // Its selector is at the address that the runtime uses.
  };
  std::vector<Entry> entries;
  bool needs_text = false;
};

// Those of their selectors that the system class has too. The shared cache's names are costly to
// read, so its entries are matched by address where the app's address is final.
struct SharedSelectors {
  SharedSelectors(const MethodLists& lists, const AppMethods& app) {
    if (app.entries.empty()) return;
    std::unordered_set<std::string_view> own_names;
    std::unordered_set<uint64_t> own_addresses;
    for (const MethodList& list : lists.lists) {
      for (const method_t& entry : list.methods) {
        if (entry.is_named()) own_names.insert(entry.name);
        if (!entry.is_named()) own_addresses.insert(entry.selector);
      }
    }
    for (const auto& [method, is_final] : app.entries) {
      if (own_names.contains(method->name)) names.insert(method->name);
      if (is_final && own_addresses.contains(method->selector))
        by_address.emplace(method->selector, method->name);
    }
  }

  std::unordered_set<std::string_view> names;
  std::unordered_map<uint64_t, std::string_view> by_address;
};

class ClassSaver {
 public:
  explicit ClassSaver(SnapshotScope& scope)
      : scope_(scope), inspector_(scope.inspector), swizzles_(scope) {}

  std::vector<SavedClass> save(const std::vector<const Class*>& candidates) {
    choose(candidates);
    for (const Class* cls : chosen_) note_selectors(*cls);
    std::vector<SavedClass> saved;
    saved.reserve(chosen_.size());
    std::unordered_map<std::string_view, int> uses;
    for (const Class* cls : chosen_) ++uses[cls->name];
    for (const Class* cls : chosen_) {
      inspector_.report.step("saving classes", saved.size(), chosen_.size());
      saved.push_back(record(*cls));
      if (uses[cls->name] > 1)
        saved.back().found_by_name = inspector_.classes.is_found_by_name(*cls);
    }
    return saved;
  }

 private:
  const MethodLists& lists_of(const Class& cls, Side side) {
    return inspector_.methods.of(cls, side, Detail::entries);
  }

  bool is_system(const Class& cls) const { return scope_.origin(cls) == ClassOrigin::system; }

  bool is_apps_entry(const Method& method) {
    if (scope_.is_own(method.list->image)) return true;
    // Nothing but the runtime's side table can change a relative list.
    const bool may_differ = method.list->format == MethodFormat::pointers ||
                            inspector_.methods.imp(method) != method.entry->imp;
    return may_differ && (scope_.runs_own_code(method) || swizzles_.hides_apps_hook(method));
  }

  bool has_entry(const Class& cls, const std::function<bool(const Method&)>& test) {
    for (const Side side : kBothSides) {
      for (const MethodList& list : lists_of(cls, side).lists) {
        for (const method_t& entry : list.methods) {
          if (test({&list, &entry})) return true;
        }
      }
    }
    return false;
  }

  bool has_apps_entry(const Class& cls) {
    return has_entry(cls, [&](const Method& each) { return is_apps_entry(each); });
  }

  // The system makes classes of its own all the time, for KVO, XPC and zombies.
  bool is_apps_run_time_class(const Class& cls) {
    if (cls.name.starts_with(kZombiePrefix)) return false;
    const auto levels = inspector_.classes.chain(cls, Side::instance).levels;
    if (std::ranges::any_of(levels, [&](const Level& l) { return scope_.is_own(l.cls->image); }))
      return true;
    const bool is_bare = !has_entry(cls, [](const Method&) { return true; });
    return is_bare ? levels.size() <= 2 : has_apps_entry(cls);
  }

  void choose(const std::vector<const Class*>& candidates) {
    std::unordered_set<std::string_view> own_names;
    std::unordered_set<const Class*> extended;
    for (size_t image = 0; image < inspector_.images.size(); ++image) {
      if (!scope_.is_own(image)) continue;
      for (const Category* each : inspector_.categories.in_image(image))
        extended.insert(each->target);
    }
    std::vector<const Class*> read;
    for (const Class* cls : candidates) {
      if (scope_.is_own(cls->image)) own_names.insert(cls->name);
      if (!is_system(*cls) || extended.contains(cls) || inspector_.classes.is_realized(*cls))
        read.push_back(cls);
    }
    inspector_.methods.prefetch(read, Detail::entries);
    for (const Class* cls : candidates) {
      inspector_.report.step("choosing classes", chosen_.size(), candidates.size());
      bool wanted = scope_.is_own(cls->image) || extended.contains(cls);
      if (!wanted && is_system(*cls)) {
        wanted = own_names.contains(cls->name) ||
                 (inspector_.classes.is_realized(*cls) && has_apps_entry(*cls));
      } else if (!wanted && cls->data) {
        wanted = is_apps_run_time_class(*cls);
      }
      if (!wanted) continue;
      for (const Level& level : inspector_.classes.chain(*cls, Side::instance).levels) {
        // One specialisation stands for a generic class, since they all have the same lists.
        const uint64_t key = level.cls->is_generic ? level.cls->descriptor : level.cls->address;
        if (keys_.insert(key).second) chosen_.push_back(level.cls);
      }
    }
  }

  void note_selectors(const Class& cls) {
    inspector_.report.step("reading selectors", 0, chosen_.size());
    std::vector<AppMethods*> above;
    for (const Level& level : inspector_.classes.chain(cls, Side::instance).levels) {
      if (is_system(*level.cls)) above.push_back(&below_[level.cls]);
    }
    if (above.empty()) return;
    for (const Side side : kBothSides) {
      for (const MethodList& list : lists_of(cls, side).lists) {
        if (list.is_direct()) continue;
        const bool is_final = list.format == MethodFormat::relative_selref ||
                              (list.attached && cls.data && cls.data->is_realized());
        for (const method_t& entry : list.methods) {
          if (is_system(cls) && !is_apps_entry({&list, &entry})) continue;
          for (AppMethods* each : above) {
            each->entries.push_back({&entry, is_final});
            each->needs_text |= !is_final;
          }
        }
      }
    }
  }

  std::vector<SavedMerge> merged_in(const MethodList& list,
                                    const std::vector<std::string>& sorted) {
    std::vector<SavedMerge> merged;
    for (auto each = std::ranges::adjacent_find(sorted); each != sorted.end();
         each = std::adjacent_find(std::upper_bound(each, sorted.end(), *each), sorted.end())) {
      SavedMerge& merge = merged.emplace_back(SavedMerge{*each});
      for (const method_t& entry : list.methods) {
        if (entry.name != *each) continue;
        const auto imp = inspector_.swizzles.original({&list, &entry});
        const auto symbol = imp ? inspector_.symbol_name(*imp) : std::nullopt;
        const auto name = symbol ? MethodName::parse(*symbol) : std::nullopt;
        merge.owners.emplace_back();
        if (name && name->selector == *each) merge.owners.back() = name->owner;
      }
    }
    return merged;
  }

  void add_method(const Method& method, SavedList& saved) {
    saved.selectors.emplace_back(method.entry->name);
    if (inspector_.target.has_process()) swizzles_.save(method, saved);
  }

  SavedList apps_list(const MethodList& list, const std::string& class_name) {
    const bool own = list.kind == OwnerKind::class_;
    SavedList saved{list.side, own ? SavedListKind::class_ : SavedListKind::category,
                    own ? class_name : list.owner, scope_.image_name(list.image)};
    std::unordered_set<std::string_view> seen;
    for (const method_t& entry : list.methods) {
      if (!inspector_.target.has_process() || !seen.insert(entry.name).second) {
        saved.selectors.emplace_back(entry.name);
      } else {
        add_method({&list, &entry}, saved);
      }
    }
    std::ranges::sort(saved.selectors);
    saved.merged = merged_in(list, saved.selectors);
    return saved;
  }

  SavedList systems_list(const MethodList& list, const SharedSelectors& wanted) {
    SavedList saved{list.side, SavedListKind::system, scope_.class_name(*list.cls),
                    scope_.image_name(list.image)};
    for (const method_t& entry : list.methods) {
      if (is_apps_entry({&list, &entry})) {
        add_method({&list, &entry}, saved);
        continue;
      }
      const auto known = wanted.by_address.find(entry.selector);
      if (entry.is_named() ? wanted.names.contains(entry.name) : known != wanted.by_address.end())
        saved.selectors.emplace_back(entry.is_named() ? entry.name : known->second);
    }
    return saved;
  }

  const MethodLists& named_lists(const Class& cls, Side side, const AppMethods& wanted) {
    if (!is_system(cls)) return inspector_.methods.of(cls, side);
    if (!wanted.needs_text && !has_replaced_entry(cls, side)) return lists_of(cls, side);
    return inspector_.methods.named_where(
        cls, side, [&](const Method& each) { return wanted.needs_text || is_apps_entry(each); });
  }

  bool has_replaced_entry(const Class& cls, Side side) {
    return has_entry(cls, [&](const Method& each) {
      return each.list->side == side && !each.entry->is_named() && is_apps_entry(each);
    });
  }

  void add_lists(const Class& cls, Side side, SavedClass& saved) {
    const AppMethods& below = below_[is_system(cls) ? &cls : nullptr];
    const MethodLists& lists = named_lists(cls, side, below);
    const SharedSelectors wanted(lists, below);
    saved.complete &= lists.complete;
    // The runtime adds a method only where the class has none, so they all come last.
    SavedList added{side, SavedListKind::runtime, "runtime"};
    const auto keep = [&](SavedList list) {
      std::ranges::sort(list.selectors);
      list.selectors.erase(std::unique(list.selectors.begin(), list.selectors.end()),
                           list.selectors.end());
      std::ranges::stable_sort(list.swizzles, {}, &SavedSwizzle::selector);
      if (!list.selectors.empty()) saved.lists.push_back(std::move(list));
    };
    for (const MethodList& list : lists.lists) {
      saved.complete &= !list.error;
      if (list.kind != OwnerKind::runtime) {
        const bool of_app =
            scope_.is_own(list.image) || (list.kind == OwnerKind::class_ && !is_system(cls));
        keep(of_app ? apps_list(list, saved.name) : systems_list(list, wanted));
        continue;
      }
      for (const method_t& entry : list.methods) {
        const Method method{&list, &entry};
        if (is_system(cls) ? is_apps_entry(method) : !is_empty_initialize(inspector_, method))
          add_method(method, added);
      }
    }
    keep(std::move(added));
  }

  SavedClass record(const Class& cls) {
    SavedClass saved{scope_.class_name(cls), scope_.image_name(cls.image), scope_.origin(cls)};
    const Chain chain = inspector_.classes.chain(cls, Side::instance);
    if (chain.levels.size() > 1) {
      saved.superclass = scope_.class_name(*chain.levels[1].cls);
      saved.superclass_image = scope_.image_name(chain.levels[1].cls->image);
    } else {
      saved.complete = chain.complete || saved.origin == ClassOrigin::unseen;
    }
    for (const Side side : kBothSides) {
      if (!inspector_.report.attempt(cls.name, [&] { add_lists(cls, side, saved); }))
        saved.complete = false;
    }
    return saved;
  }

  SnapshotScope& scope_;
  Inspector& inspector_;
  SwizzleSaver swizzles_;
  std::vector<const Class*> chosen_;
  std::unordered_set<uint64_t> keys_;
  std::unordered_map<const Class*, AppMethods> below_;  // Null stands for any class of the app.
};

}  // namespace

std::vector<SavedClass> saved_classes(SnapshotScope& scope,
                                      const std::vector<const Class*>& candidates) {
  return ClassSaver(scope).save(candidates);
}

}  // namespace objcscope
