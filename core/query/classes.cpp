#include "query/classes.h"

#include <algorithm>

#include "analysis/classes/subclasses.h"
#include "analysis/classes/swift_names.h"
#include "analysis/sends/evaluate.h"

namespace objcscope {
namespace {

// `members` and whatever lies between them and `root`, each class ahead of its subclasses.
std::vector<TreeEntry> subclass_tree(Inspector& inspector, const Class& root,
                                     const std::vector<const Class*>& members) {
  std::unordered_map<const Class*, std::vector<const Class*>> children;
  std::unordered_set<const Class*> placed;
  for (const Class* member : members) {
    const auto levels = inspector.classes.chain(*member, Side::instance).levels;
    for (size_t i = 0; i + 1 < levels.size() && !stands_for(root, *levels[i].cls); ++i) {
      const Class* above = stands_for(root, *levels[i + 1].cls) ? &root : levels[i + 1].cls;
      if (placed.insert(levels[i].cls).second) children[above].push_back(levels[i].cls);
    }
  }
  struct Visit {
    const Class* cls;
    std::optional<std::string> superclass;
    size_t depth;
  };
  std::vector<TreeEntry> tree;
  for (std::vector<Visit> pending{{&root, {}, 0}}; !pending.empty();) {
    inspector.report.step("listing classes", tree.size(), placed.size());
    const Visit visit = std::move(pending.back());
    pending.pop_back();
    tree.push_back({summarize(inspector, *visit.cls), visit.superclass, visit.depth});
    std::vector<const Class*> below = std::move(children[visit.cls]);
    std::ranges::sort(below, std::greater(), [](const Class* each) {
      return std::tie(each->name, each->image, each->address);
    });
    for (const Class* each : below) pending.push_back({each, visit.cls->name, visit.depth + 1});
  }
  return tree;
}

std::vector<const Class*> classes_below(Inspector& inspector, const Class& root,
                                        const ImageFilter& filter) {
  const bool of_system = root.image && inspector.images.is_system(*root.image);
  if (!of_system && !filter.active()) return subclasses_in_app(inspector, inspector.classes, root);
  if (!filter.active()) inspector.classes.note_unlisted_system_classes();
  return subclasses_among(inspector, inspector.classes, root, inspector.classes.in(filter));
}

}  // namespace

ClassSummary summarize(Inspector& inspector, const Class& cls) {
  return {.name = cls.name,
          .image = inspector.images.name(cls.image),
          .realized = inspector.classes.is_realized(cls),
          .address = cls.address,
          .swift = cls.is_stub || (cls.data && cls.data->is_swift),
          .stub = cls.is_stub,
          .made_at_run_time = cls.data && cls.data->is_made_at_run_time(),
          .unbuilt = cls.is_unbuilt || cls.is_stub,
          .generic = cls.is_generic};
}

ClassesResult query_classes(Inspector& inspector, const std::optional<ClassPattern>& glob,
                            const std::optional<ImagePattern>& image,
                            const std::optional<ClassOperand>& superclass) {
  const ImageFilter filter(inspector.images, image);
  const Class* root = superclass ? &evaluate_class(inspector, *superclass) : nullptr;
  std::vector<const Class*> classes =
      root != nullptr ? classes_below(inspector, *root, filter) : inspector.classes.listed(filter);
  if (!image && root == nullptr) inspector.classes.note_unlisted_system_classes();
  std::erase_if(classes, [&](const Class* cls) {
    if (matches(glob, cls->name)) return false;
    const std::string shown = demangle_swift(cls->name).value_or(cls->name);
    return !matches(glob, shown) &&
           !(cls->is_generic && matches(glob, shown.substr(0, shown.find('<'))));
  });
  ClassesResult result;
  if (root != nullptr) result.tree = subclass_tree(inspector, *root, classes);
  std::erase_if(classes, [&](const Class* cls) {
    const bool dropped = inspector.classes.is_dropped(*cls);
    if (dropped) result.dropped.push_back(summarize(inspector, *cls));
    const bool pattern = !dropped && cls->is_generic && cls->is_unbuilt;
    if (pattern) result.generics.push_back(summarize(inspector, *cls));
    return dropped || pattern;
  });
  std::unordered_map<std::string_view, int> uses;
  for (const Class* cls : classes) ++uses[cls->name];
  for (const Class* cls : classes) {
    inspector.report.step("listing classes", result.classes.size(), classes.size());
    result.classes.push_back(summarize(inspector, *cls));
    if (uses[cls->name] > 1)
      result.classes.back().found_by_name = inspector.classes.is_found_by_name(*cls);
  }
  return result;
}

}  // namespace objcscope
