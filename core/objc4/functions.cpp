#include "objc4/functions.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace objcscope {
namespace {

enum FunctionTrait : uint8_t { kReadsObject = 1, kSwifts = 2, kReturnsStruct = 4 };

struct FunctionRow {
  FunctionRole role;
  /// Without leading underscores. A star at the end, or at both, stands for anything.
  std::vector<std::string_view> patterns;
  int traits = 0;
};

// The first row that fits counts.
const std::vector<FunctionRow>& function_table() {
  using enum FunctionRole;
  static const std::vector<FunctionRow> kRows{
      {send_uncached, {"objc_msgSend_uncached", "objc_msgLookup_uncached"}},
      {send_uncached, {"objc_msgSend_stret_uncached"}, kReturnsStruct},
      {send_super2, {"objc_msgSendSuper2_stret*"}, kReturnsStruct},
      {send_super2, {"objc_msgSendSuper2*"}},
      {send_super, {"objc_msgSendSuper_stret*"}, kReturnsStruct},
      {send_super, {"objc_msgSendSuper*"}},
      {send, {"objc_msgSend_stret*"}, kReturnsStruct},
      {send, {"objc_msgSend*"}},

      {drains_pool,
       {"objc_autoreleasePoolPop*", "AutoreleasePoolPage::pop*",
        "AutoreleasePoolPage::releaseUntil*", "CFAutoreleasePoolPop*"}},
      {destroys_ivars, {"objc_destructInstance*", "object_cxxDestruct*", "* .cxx_destruct]*"}},
      {enters_sync, {"objc_sync_enter*"}},
      {returns_argument,
       {"objc_retain*", "objc_autorelease", "objc_claimAutoreleased*",
        "objc_unsafeClaimAutoreleased*", "objc_opt_self"},
       kReadsObject},
      {returns_argument, {"swift_retain*", "swift_unknownObjectRetain*"}, kReadsObject | kSwifts},
      {returns_argument, {"swift_bridgeObjectRetain*", "swift_nonatomic_retain*"}, kSwifts},
      // A selector is its name, so registering a name gives something that reads the same.
      {returns_argument,
       {"objc_autoreleaseReturnValue", "Block_copy", "sel_registerName", "sel_getUid"}},
      {stores_argument, {"objc_storeStrong*", "objc_initWeak*", "objc_storeWeak*"}},
      {loads_argument, {"objc_loadWeak*"}},
      {looks_up_selector,
       {"objc_getAssociatedObject", "objc_setAssociatedObject", "class_getInstanceMethod",
        "class_getClassMethod", "class_getMethodImplementation*", "class_respondsToSelector*",
        "sel_isEqual"}},
      {keeps_nothing, {"objc_release*", "objc_opt_*", "object_getClass*"}, kReadsObject},
      {keeps_nothing, {"swift_release*", "swift_unknownObjectRelease*"}, kReadsObject | kSwifts},
      {keeps_nothing, {"swift_bridgeObjectRelease*", "swift_nonatomic_release*"}, kSwifts},
      {keeps_nothing, {"objc_destroyWeak", "objc_autoreleasePool*", "objc_sync_*"}},
      {never_returns, {"stack_chk_fail*", "assert_rtn", "assert_fail", "Unwind_Resume", "exit"}},

      {opens_image, {"*dlopen*"}},
      {maps_images, {"*map_images*"}},
      {calls_loads,
       {"load_images*", "call_load_methods", "call_class_loads", "call_category_loads"}},
      {initializes_class, {"initializeNonMetaClass"}},
      {calls_initialize, {"CALLING_SOME_*"}},
      {waits_for_initialize, {"WAITING_FOR_*"}},

      {probes_stack, {"chkstk*"}},
      {forwards, {"forwarding__*"}},
      {prepares_forwarding, {"CF_forwarding_prep_1", "forwarding_prep_1*"}, kReturnsStruct},
      {prepares_forwarding, {"CF_forwarding_prep_*", "forwarding_prep_*"}},
      {throws_object, {"objc_exception_throw"}},
      {throws, {"cxa_throw"}},
      {terminates,
       {"objc_terminate", "std::terminate", "std::__terminate", "cxa_rethrow*",
        "objc_exception_rethrow"}},
      {appkit_trap, {"*[NSApplication _crashOnException:]*"}},
      {swift_report, {"swift_runtime_on_report"}},
      {swift_trap, {"assertionFailure", "fatalErrorMessage", "Swift runtime failure: *"}},
      {swift_trap,
       {"swift::fatalError*", "swift_abortRetainUnowned", "swift::swift_abortRetainUnowned",
        "swift_unexpectedError", "swift_deletedMethodError"}},
      {objc_fatal, {"objc_fatal*"}},
      {aborts_with_reason, {"abort_with_reason*"}},
      // The app may have a function such as abort_upload.
      {aborts, {"abort", "abort_message", "abort_report_np", "abort_with_payload*"}},
      {kills_thread, {"pthread_kill*"}},
  };
  return kRows;
}

bool fits_pattern(std::string_view name, std::string_view pattern) {
  if (!pattern.ends_with('*')) return name == pattern;
  pattern.remove_suffix(1);
  return pattern.starts_with('*') ? name.find(pattern.substr(1)) != name.npos
                                  : name.starts_with(pattern);
}

// With no underscores before it, and no arguments or suffix: "___forwarding___.cold.4" is
// "forwarding___", and "Swift._assertionFailure(_:_:)" is "assertionFailure".
std::string_view bare_name(std::string_view name) {
  if (name.ends_with(']')) return name;
  for (const std::string_view prefix : {"Swift.", "(anonymous namespace)::", "__GI_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  const bool is_stub = name.starts_with("objc_msgSend") && name.find('$') != name.npos;
  return name.substr(0, name.find_first_of(is_stub ? "@" : "(.@$"));
}

// "objc_msgSend$SELECTOR", or "objc_msgSendClass$SELECTOR$_OBJC_CLASS_$_CLASS".
std::optional<RuntimeFunction> as_stub(std::string_view name) {
  constexpr std::string_view kBeforeClass = "$_OBJC_CLASS_$_";
  const size_t dollar = name.find('$');
  if (!name.starts_with("objc_msgSend") || dollar == name.npos) return {};
  RuntimeFunction stub{.role = FunctionRole::send_stub, .selector = name.substr(dollar + 1)};
  const size_t mark = stub.selector.find(kBeforeClass);
  if (name.starts_with("objc_msgSendClass$") && mark != name.npos) {
    stub.class_ = stub.selector.substr(mark + kBeforeClass.size());
    stub.selector = stub.selector.substr(0, mark);
  }
  return stub;
}

std::optional<int> register_in_name(std::string_view name) {
  constexpr int kLastRegister = 28;
  const size_t mark = name.rfind("_x");
  if (mark == name.npos) return {};
  const std::string_view digits = name.substr(mark + 2);
  int number = -1;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  const bool fits = end == digits.data() + digits.size() && number >= 0 && number <= kLastRegister;
  return fits ? std::optional(number) : std::nullopt;
}

}  // namespace

bool RuntimeFunction::returns() const {
  using enum FunctionRole;
  return role != never_returns && role != throws_object && role != throws && role != aborts &&
         role != terminates;
}

RuntimeFunction runtime_function(std::string_view name) {
  // A debugger that does not know Swift leaves its names mangled.
  if (name.starts_with("$ss17_assertionFailure") || name.starts_with("$ss18_fatalErrorMessage"))
    return {FunctionRole::swift_trap};
  name = bare_name(name);
  if (const auto stub = as_stub(name)) return *stub;
  // Symbols may give the category that a method is in.
  if (name.ends_with(") _crashOnException:]") && name.substr(1).starts_with("[NSApplication("))
    return {FunctionRole::appkit_trap};
  for (const FunctionRow& row : function_table()) {
    const auto fits = [&](std::string_view pattern) { return fits_pattern(name, pattern); };
    if (std::ranges::none_of(row.patterns, fits)) continue;
    const bool is_swifts = (row.traits & kSwifts) != 0;
    return {.role = row.role,
            .reads_object = (row.traits & kReadsObject) != 0,
            .is_swifts = is_swifts,
            .is_in_app = is_swifts && name.find("Direct") != name.npos,
            .returns_struct = (row.traits & kReturnsStruct) != 0,
            .object_in = register_in_name(name)};
  }
  return {};
}

bool is_spelt_as_selector(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char each) {
    return std::isalnum(each) != 0 || each == '_' || each == ':' || each == '.' || each == '$';
  });
}

CountingRole counting_role(std::string_view name) {
  using enum CountingRole;
  static constexpr std::pair<std::string_view, CountingRole> kRows[]{
      {"CFRelease", releases_by_hand},
      {"CFRetain", counts},
      {"swift_*", counts},
      {"objc_storeStrong*", clears},
      {"Block_object_dispose*", clears},
      {"*etProperty*", stores},
      {"*ssocia*", stores},
      {"*.cxx_destruct]*", destroys},
      {"destroy_helper_block*", destroys}};
  if (runtime_function(name).role == FunctionRole::drains_pool) return drains;
  if (name.ends_with(" retain]") || name.ends_with(" release]")) return counts;
  for (const auto& [pattern, role] : kRows) {
    if (fits_pattern(bare_name(name), pattern)) return role;
  }
  return none;
}

WaitFunction wait_function(std::string_view name) {
  using enum WaitRole;
  static constexpr std::pair<std::string_view, WaitFunction> kRows[]{
      {"ulock_wait*", {ulock, true}},
      {"psynch_mutexwait", {mutex, true}},
      {"psynch_rw_rdlock", {rwlock, true}},
      {"psynch_rw_wrlock", {rwlock, true}},
      {"psynch_cvwait", {condition, true}},
      {"semaphore_wait_trap", {semaphore, true}},
      {"semaphore_timedwait_trap", {semaphore, true}},
      {"kevent_id", {none, true}},
      {"semwait_signal*", {none, true}},
      {"workq_kernreturn", {idle, true}},
      {"start_wqthread", {idle}},
      {"mach_msg_trap", {none, true}},
      {"mach_msg2_trap", {none, true}},
      {"CFRunLoopServiceMachPort", {idle}},
      {"usleep", {pause, true}},
      {"sleep", {pause, true}},
      {"nanosleep", {pause, true}},
      {"clock_nanosleep", {pause, true}},
      {"pthread_mutex_lock*", {mutex}},
      {"pthread_mutex_firstfit_lock*", {mutex}},
      {"pthread_mutex_fairshare_lock*", {mutex}},
      {"pthread_mutex_ulock_lock*", {mutex}},
      {"os_unfair_lock_lock*", {unfair}},
      {"os_unfair_lock_recursive_abort", {unfair}},
      {"dispatch_once_wait", {once}},
      {"dispatch_gate_wait_slow", {once}},
      {"os_once_gate_wait*", {once}},
      {"os_once_gate_recursive_abort", {once}},
      {"DISPATCH_WAIT_FOR_QUEUE__", {queue}},
      {"pthread_join*", {join}},
      {"* performSelectorOnMainThread:*", {main_thread}},
      {"dispatch_semaphore_wait*", {semaphore}},
      {"dispatch_group_wait*", {group}},
      {"pthread_cond_wait*", {condition}},
      {"pthread_cond_timedwait*", {condition}},
      // glibc's.
      {"futex_*", {none, true}},
      {"lll_lock_wait*", {none, true}},
      {"pthread_clockjoin_ex", {join}},
      {"pthread_rwlock_rdlock*", {rwlock}},
      {"pthread_rwlock_wrlock*", {rwlock}},
      {"new_sem_wait*", {semaphore}},
      {"sem_wait", {semaphore}},
      {"sem_timedwait", {semaphore}}};
  for (const auto& [pattern, function] : kRows) {
    if (fits_pattern(bare_name(name), pattern)) return function;
  }
  return {};
}

bool is_counting_file(std::string_view name) {
  return is_messenger_file(name) || name.starts_with("libobjc.") ||
         name.starts_with("libswiftCore.") || name.starts_with("libsystem_blocks.");
}

bool is_messenger_file(std::string_view name) { return name.starts_with("libobjcMsgSend"); }

bool is_messenger_image(const ImageSet& images, std::optional<size_t> image) {
  return image && is_messenger_file(images.file_name(*image));
}

bool is_runtime_image(const Runtime& runtime, std::optional<size_t> image) {
  return image && (image == runtime.libobjc.image || is_messenger_image(runtime.images, image));
}

std::vector<size_t> runtime_images(const Runtime& runtime) {
  std::vector<size_t> found;
  if (runtime.libobjc.image) found.push_back(*runtime.libobjc.image);
  for (size_t image = 0; image < runtime.images.size(); ++image) {
    if (is_messenger_image(runtime.images, image)) found.push_back(image);
  }
  return found;
}

std::optional<uint64_t> forwarder_address(const Runtime& runtime, bool returns_struct) {
  // It is only inferred that it has not followed objc_msgSend out of libobjc.
  for (const size_t image : runtime_images(runtime)) {
    const auto found = runtime.target.find_symbols(
        returns_struct ? "_objc_msgForward_stret" : "_objc_msgForward", image);
    if (!found.empty()) return found[0];
  }
  return {};
}

bool has_direct_counting(ImageSet& images, size_t image) {
  return images.section(image, "swift5_rr_mask") != nullptr;
}

}  // namespace objcscope
