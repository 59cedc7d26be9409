#include "query/classes.h"

#include "analysis/swift_names.h"

namespace objcscope {

ClassSummary summarize(Inspector& inspector, const Class& cls) {
  return {.name = cls.name,
          .image = inspector.images.name(cls.image),
          .realized = inspector.classes.is_realized(cls),
          .address = cls.address,
          .swift = cls.is_stub || (cls.data && cls.data->is_swift),
          .stub = cls.is_stub,
          .made_at_run_time = cls.data && cls.data->is_made_at_run_time()};
}

ClassesResult query_classes(Inspector& inspector, const std::optional<std::string>& glob,
                            const std::optional<std::string>& image) {
  std::vector<const Class*> classes = inspector.classes.in(ImageFilter(inspector.images, image));
  std::erase_if(classes, [&](const Class* cls) {
    return !matches(glob, cls->name) &&
           !matches(glob, demangle_swift(cls->name).value_or(cls->name));
  });
  std::unordered_map<std::string_view, int> uses;
  for (const Class* cls : classes) ++uses[cls->name];
  ClassesResult result;
  for (const Class* cls : classes) {
    inspector.report.step("listing classes", result.classes.size(), classes.size());
    result.classes.push_back(summarize(inspector, *cls));
    if (uses[cls->name] > 1)
      result.classes.back().found_by_name = inspector.classes.is_found_by_name(*cls);
  }
  return result;
}

}  // namespace objcscope
