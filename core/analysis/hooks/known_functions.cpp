#include "analysis/hooks/known_functions.h"

#include <algorithm>
#include <initializer_list>

namespace objcscope {

KnownFunction known_function(std::string_view name) {
  const auto starts = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto each) { return name.starts_with(each); });
  };
  const bool stret = name.ends_with("_stret");
  if (starts({"objc_msgSendSuper"}))
    return stret ? KnownFunction::send_super_stret : KnownFunction::send_super;
  if (starts({"objc_msgSend"})) return stret ? KnownFunction::send_stret : KnownFunction::send;
  // A selector is its name, so registering a name gives something that reads the same.
  if (starts({"objc_retain", "objc_autoreleaseReturnValue", "objc_claimAutoreleased",
              "objc_unsafeClaimAutoreleased", "objc_opt_self", "swift_retain",
              "swift_unknownObjectRetain", "_Block_copy", "sel_registerName", "sel_getUid"}) ||
      name == "objc_autorelease") {
    return KnownFunction::returns_argument;
  }
  if (starts({"objc_storeStrong", "objc_initWeak", "objc_storeWeak"}))
    return KnownFunction::stores_argument;
  if (starts({"objc_loadWeak"})) return KnownFunction::loads_argument;
  if (starts({"objc_getAssociatedObject", "objc_setAssociatedObject", "class_getInstanceMethod",
              "class_getClassMethod", "class_getMethodImplementation", "class_respondsToSelector",
              "sel_isEqual"})) {
    return KnownFunction::looks_up_selector;
  }
  if (starts({"objc_release", "objc_destroyWeak", "objc_autoreleasePool", "objc_sync_", "objc_opt_",
              "object_getClass", "swift_release", "swift_unknownObjectRelease"})) {
    return KnownFunction::keeps_nothing;
  }
  if (starts({"__stack_chk_fail", "__assert_", "_Unwind_Resume", "objc_exception_throw"}) ||
      name == "abort" || name == "exit") {
    return KnownFunction::never_returns;
  }
  return KnownFunction::none;
}

bool is_invoking_selector(std::string_view selector) {
  return selector == "invoke" || selector == "invokeWithTarget:" || selector == "invokeUsingIMP:" ||
         selector.starts_with("performSelector");
}

}  // namespace objcscope
