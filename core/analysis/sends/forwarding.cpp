#include "analysis/sends/forwarding.h"

namespace objcscope {
namespace {

bool only_refuses(Inspector& inspector, const Method& method) {
  const std::string_view selector = method.entry->name;
  // Neither can deliver a message without one of the others.
  if (selector == "methodSignatureForSelector:" || selector == "doesNotRecognizeSelector:")
    return true;
  const Class& cls = *method.list->cls;
  if (cls.name != "NSObject" && cls.name != "NSProxy" && !cls.name.ends_with("SwiftObject"))
    return false;
  // Core Foundation replaces some of these with its own, which refuse too.
  const auto image = inspector.images.at(inspector.methods.imp(method));
  return image && (image == cls.image || inspector.images.is_system(*image));
}

}  // namespace

std::vector<Method> fallbacks(Inspector& inspector, const Level& receiver) {
  std::vector<Method> found;
  const auto add = [&](Side side, std::string_view selector) {
    const Chain chain = inspector.classes.chain(*receiver.cls, side);
    const Lookup lookup = inspector.methods.lookup(chain, selector);
    if (lookup.winner() != nullptr) found.push_back(*lookup.winner());
  };
  add(Side::class_,
      receiver.side == Side::instance ? "resolveInstanceMethod:" : "resolveClassMethod:");
  for (const char* selector : {"forwardingTargetForSelector:", "methodSignatureForSelector:",
                               "forwardInvocation:", "doesNotRecognizeSelector:"}) {
    add(receiver.side, selector);
  }
  return found;
}

std::vector<Method> forwarders(Inspector& inspector, const Level& receiver) {
  std::vector<Method> found = fallbacks(inspector, receiver);
  std::erase_if(found, [&](const Method& method) { return only_refuses(inspector, method); });
  return found;
}

std::vector<std::string_view> selectors_in(Inspector& inspector, const Chain& path) {
  std::vector<std::string_view> selectors;
  for (const Level& level : path.levels) {
    for (const MethodList& list : inspector.methods.of(*level.cls, level.side).lists) {
      for (const method_t& entry : list.methods) selectors.push_back(entry.name);
    }
  }
  return selectors;
}

}  // namespace objcscope
