#include "query/swizzles.h"

#include <algorithm>
#include <tuple>

#include "analysis/hooks/hooks.h"
#include "analysis/sends/evaluate.h"
#include "query/audit.h"

namespace objcscope {
namespace {

std::vector<const Class*> classes_that_may_be_hooked(Audit& scope) {
  Inspector& inspector = scope.inspector;
  auto few = classes_that_may_concern(scope);
  const Detail detail = few ? Detail::entries : Detail::names;
  std::vector<const Class*> classes = few ? *std::move(few) : inspector.classes.all();
  // Nothing can change a method without realizing its class.
  std::erase_if(classes, [&](const Class* cls) { return !inspector.classes.is_realized(*cls); });
  inspector.methods.prefetch(classes, detail);
  return classes;
}

// KVO and its like hook one object by giving it a subclass, which may get subclasses in turn.
std::vector<const Class*> run_time_subclasses(Inspector& inspector, const Class& cls) {
  std::vector<const Class*> found{&cls};
  std::unordered_set<uint64_t> seen{0};
  for (size_t i = 0; i < found.size(); ++i) {
    if (!found[i]->data || !found[i]->data->rw) continue;
    inspector.report.attempt("the subclasses of " + cls.name, [&] {
      for (uint64_t next = found[i]->data->rw->firstSubclass; seen.insert(next).second;) {
        inspector.report.step("walking the class tree", seen.size(), 0);
        const objc_class each = objc_class::read(inspector, next);
        if (!each.rw || seen.size() > kMaxTableBuckets) break;
        if (each.is_made_at_run_time() && !each.is_meta())
          found.push_back(&inspector.classes.at(next));
        next = each.rw->nextSiblingClass;
      }
    });
  }
  found.erase(found.begin());
  return found;
}

}  // namespace

SwizzlesResult query_swizzles(Inspector& inspector, const std::optional<ClassOperand>& subject,
                              const std::optional<SelectorOperand>& selector,
                              const std::optional<ImagePattern>& image, bool system) {
  inspector.check_lock(Root::runtime_lock);
  const ImageFilter filter(inspector.images, image);
  for (size_t each = 0; image && each < inspector.images.size(); ++each)
    system |= filter(each) && inspector.images.is_system(each);
  // An image's hook may be anywhere in a chain, so the filter cannot narrow the search.
  Audit scope(inspector, {}, system);
  const Class* cls = subject ? &evaluate_class(inspector, *subject) : nullptr;
  const std::vector<const Class*> classes =
      cls != nullptr ? run_time_subclasses(inspector, *cls) : classes_that_may_be_hooked(scope);

  std::unordered_set<uint64_t> without_evidence;
  const Hooks::Wanted wanted = [&](const Method& method) {
    if (!is_worth_following(scope, cls, method)) return false;
    if (method.list->kind != OwnerKind::runtime && !inspector.swizzles.is_replaced(method))
      without_evidence.insert(method.entry->address);
    return true;
  };

  SwizzlesResult result;
  Hooks hooks(inspector);
  const auto add = [&](std::vector<HookedMethod> found) {
    for (HookedMethod& each : found) {
      const bool is_asked_for =
          (cls != nullptr && !image && each.entries[0].list->cls == each.receiver.cls &&
           (each.receiver.cls == cls || each.chain.subclass_of)) ||
          std::ranges::any_of(each.images, [&](auto owner) {
            return image ? filter(owner) : owner && scope.concerns(owner);
          });
      if (is_asked_for && matches(selector, each.chain.selector))
        result.chains.push_back(std::move(each.chain));
    }
  };
  for (const Side side : {Side::instance, Side::class_}) {
    if (cls != nullptr) add(hooks.with_inherited({cls, side}, wanted));
    for (size_t i = 0; i < classes.size(); ++i) {
      inspector.report.step("following hooks", i, classes.size());
      inspector.report.attempt(classes[i]->name,
                               [&] { add(hooks.in({classes[i], side}, wanted)); });
    }
  }
  if (const size_t count = scope.hooks_of_unknown_origin.size()) {
    inspector.report.warn(ErrorKind::caution,
                          "left out " + std::to_string(count) +
                              " of the system's methods that run code in no image, such as the "
                              "Main Thread Checker's; --system lists them");
  }
  if (cls != nullptr) result.class_ = cls->name;
  result.methods_without_evidence = without_evidence.size();
  std::ranges::stable_sort(result.chains, {}, [](const HookChain& each) {
    return std::tuple(!each.harm, each.harm_is_doubtful, each.harm, each.subclass_of.has_value(),
                      each.reaches_original != false, std::string_view(each.class_), each.side,
                      std::string_view(each.selector));
  });
  return result;
}

}  // namespace objcscope
