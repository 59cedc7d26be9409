#include "analysis/classes/subclasses.h"

#include <algorithm>

#include "objc4/NXMapTable.h"

namespace objcscope {

bool stands_for(const Class& named, const Class& cls) {
  return &named == &cls ||
         (named.is_unbuilt && named.descriptor != 0 && cls.descriptor == named.descriptor);
}

std::vector<const Class*> subclasses_among(Runtime& runtime, ClassTable& classes, const Class& cls,
                                           std::vector<const Class*> candidates) {
  const size_t total = candidates.size();
  std::erase_if(candidates, [&](const Class* each) {
    runtime.report.step("reading superclasses", 0, total);
    const auto levels = classes.chain(*each, Side::instance).levels;
    return std::none_of(levels.begin() + 1, levels.end(),
                        [&](const Level& level) { return stands_for(cls, *level.cls); });
  });
  return candidates;
}

std::vector<const Class*> realized_subclasses(Runtime& runtime, ClassTable& classes,
                                              const Class& cls, size_t most) {
  std::vector<const Class*> found{&cls};
  std::unordered_set<uint64_t> seen;
  runtime.report.attempt("the class tree", [&] {
    for (size_t i = 0; i < found.size() && found[i]->data && found[i]->data->rw; ++i) {
      for (uint64_t next = found[i]->data->rw->firstSubclass; next != 0 && seen.size() < most;) {
        runtime.report.step("walking the class tree", seen.size(), 0);
        if (!seen.insert(next).second) corrupt(next, "class", "is in a cycle of siblings");
        const Class& each = classes.at(next);
        if (!each.data || !each.data->rw) corrupt(next, "class", "is in the tree but not realized");
        if (!each.is_meta()) found.push_back(&each);  // A root's metaclass is its subclass.
        next = each.data->rw->nextSiblingClass;
      }
    }
  });
  found.erase(found.begin());
  return found;
}

std::vector<const Class*> run_time_classes(Runtime& runtime, ClassTable& classes) {
  if (!runtime.target.has_process()) return {};
  std::vector<uint64_t> addresses;
  runtime.report.attempt("the table of class names", [&] {
    for (const auto& pair : read_named_classes(runtime).pairs(runtime)) {
      if (!runtime.images.at(pair.value)) addresses.push_back(pair.value);
    }
  });
  std::vector<const Class*> found = classes.in_images({}, std::move(addresses));
  std::erase_if(found, [](const Class* cls) { return cls->image.has_value(); });
  return found;
}

std::vector<const Class*> subclasses_in_app(Runtime& runtime, ClassTable& classes,
                                            const Class& cls) {
  std::vector<size_t> images;
  for (size_t image = 0; image < runtime.images.size(); ++image) {
    if (!runtime.images.is_system(image)) images.push_back(image);
  }
  std::vector<uint64_t> others;
  for (const Class* each : run_time_classes(runtime, classes)) others.push_back(each->address);
  // The tree adds what no table names, such as Swift's generics. Below a system class it is vast.
  if (!cls.image || !runtime.images.is_system(*cls.image)) {
    for (const Class* each : realized_subclasses(runtime, classes, cls, kMaxTableBuckets))
      others.push_back(each->address);
  }
  return subclasses_among(runtime, classes, cls, classes.in_images(images, std::move(others)));
}

}  // namespace objcscope
