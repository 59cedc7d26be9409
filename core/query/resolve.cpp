#include "query/resolve.h"

#include <algorithm>

#include "analysis/evaluate.h"

namespace objcscope {
namespace {

constexpr size_t kMaxImplementors = 5;

Side opposite(Side side) { return side == Side::instance ? Side::class_ : Side::instance; }

std::optional<Implementation> winner_of(Inspector& inspector, const Class& cls, Side side,
                                        std::string_view selector) {
  const Lookup lookup = inspector.methods.lookup(inspector.classes.chain(cls, side), selector);
  if (lookup.winner() == nullptr) return {};
  return implementation_of(inspector, *lookup.winner());
}

std::vector<LookupStep> steps_to(Inspector& inspector, const Chain& path, const Method* winner) {
  std::vector<LookupStep> steps;
  for (const Level& level : path.levels) {
    LookupStep& step =
        steps.emplace_back(LookupStep{level.cls->name, level.side, level.cls->data.has_value()});
    for (const MethodList& list : inspector.methods.of(*level.cls, level.side).lists) {
      step.searched.push_back(list.owner);
      step.found = winner != nullptr && winner->list == &list;
      if (step.found) return steps;
    }
  }
  return steps;
}

bool references(Inspector& inspector, size_t image, std::string_view selector) {
  const auto selectors = inspector.section_pointers(image, "objc_selrefs");
  std::vector<Memory::Range> names;
  names.reserve(selectors.size());
  for (const uint64_t each : selectors) names.push_back({each, 1});
  inspector.memory.prefetch(names);
  return std::ranges::any_of(selectors, [&](uint64_t each) {
    return inspector.memory.readable(each) &&
           probe([&] { return inspector.memory.string(each); }) == selector;
  });
}

std::vector<std::string> implementors(Inspector& inspector, std::string_view selector) {
  std::vector<const Class*> classes;
  for (size_t image = 0; image < inspector.images.size(); ++image) {
    if (inspector.images.is_system(image)) continue;
    const auto own = inspector.classes.in_image(image);
    classes.insert(classes.end(), own.begin(), own.end());
    for (const Category* category : inspector.categories.in_image(image))
      classes.push_back(category->target);
  }
  inspector.methods.prefetch(classes);
  std::vector<std::string> owners;
  for (const Class* cls : classes) {
    for (const Side side : {Side::instance, Side::class_}) {
      for (const Method& method : inspector.methods.find(*cls, side, selector).found) {
        if (std::ranges::find(owners, method.list->owner) == owners.end())
          owners.push_back(method.list->owner);
        if (owners.size() == kMaxImplementors) return owners;
      }
    }
  }
  return owners;
}

MissingHints hints_for(Inspector& inspector, const Level& receiver, const Chain& path,
                       const std::string& selector) {
  MissingHints hints{winner_of(inspector, *receiver.cls, opposite(receiver.side), selector)};
  std::vector<std::string_view> selectors;
  for (const Level& level : path.levels) {
    // An objc_direct method is a plain function with a method's name, and is in no list.
    const std::string function = method_name(level.side, level.cls->name, selector);
    if (!hints.direct_function && !inspector.target.find_symbols(function, {}).empty()) {
      hints.direct_function = function;
    }
    for (const MethodList& list : inspector.methods.of(*level.cls, level.side).lists) {
      for (const method_t& entry : list.methods) selectors.push_back(entry.name);
    }
  }
  hints.similar = nearest(selector, selectors);
  for (size_t image = 0; image < inspector.images.size(); ++image) {
    if (!inspector.images.is_system(image) && references(inspector, image, selector)) {
      hints.referenced_in.push_back(inspector.images.name(image));
    }
  }
  if (!hints.referenced_in.empty()) hints.implemented_by = implementors(inspector, selector);
  return hints;
}

std::vector<Implementation> fallbacks_for(Inspector& inspector, const Level& receiver) {
  std::vector<Implementation> fallbacks;
  const auto add = [&](Side side, std::string_view selector) {
    if (auto found = winner_of(inspector, *receiver.cls, side, selector))
      fallbacks.push_back(std::move(*found));
  };
  add(Side::class_,
      receiver.side == Side::instance ? "resolveInstanceMethod:" : "resolveClassMethod:");
  for (const char* selector : {"forwardingTargetForSelector:", "methodSignatureForSelector:",
                               "forwardInvocation:", "doesNotRecognizeSelector:"}) {
    add(receiver.side, selector);
  }
  return fallbacks;
}

}  // namespace

Resolution resolve(Inspector& inspector, const Level& receiver, const Chain& path,
                   const std::string& selector) {
  inspector.check_lock(Root::runtime_lock);
  const Lookup lookup = inspector.methods.lookup(path, selector);
  Resolution result{.class_ = receiver.cls->name,
                    .side = receiver.side,
                    .selector = selector,
                    .certain = lookup.certain,
                    .cache = cached(inspector, path, selector),
                    .steps = steps_to(inspector, path, lookup.winner())};
  for (const Method& method : lookup.found)
    result.shadowed.push_back(implementation_of(inspector, method));

  if (result.cache && !result.cache->forwards && result.cache->expected != result.cache->imp) {
    // objc_msgSend looks no further than the cache, whatever the lists say.
    const auto image = inspector.images.name(inspector.images.at(result.cache->imp.value));
    result.winner = {
        {result.cache->imp, result.cache->symbol}, "cache", selector, receiver.side, image, true};
    result.certain = true;
  } else if (const Method* winner = lookup.winner()) {
    result.winner = std::move(result.shadowed.front());
    result.shadowed.erase(result.shadowed.begin());
    const bool small = winner->list->format != MethodFormat::pointers;
    if (small && !result.cache && !inspector.methods.knows_small_imps()) result.certain = false;
  } else {
    result.fallbacks = fallbacks_for(inspector, receiver);
    result.hints = hints_for(inspector, receiver, path, selector);
  }
  return result;
}

Resolution query_resolve(Inspector& inspector, const std::string& subject, std::optional<Side> side,
                         const std::string& selector) {
  const Class& cls = evaluate_class(inspector, subject);
  if (!side) {
    const bool only_class = !winner_of(inspector, cls, Side::instance, selector) &&
                            winner_of(inspector, cls, Side::class_, selector);
    side = only_class ? Side::class_ : Side::instance;
  }
  return resolve(inspector, {&cls, *side}, inspector.classes.chain(cls, *side), selector);
}

}  // namespace objcscope
