// The system's functions that mean something here, whether as a frame or as what a hook calls, and
// the images that hold the runtime's code.
#pragma once

#include "objc4/runtime.h"

namespace objcscope {

enum class FunctionRole : uint8_t {
  none,
  // The messenger.
  send,
  send_super,   ///< It is given the class in which the search starts.
  send_super2,  ///< It is given the class below that.
  send_stub,    ///< It loads the selector, and perhaps the receiver, and goes on to objc_msgSend.
  send_uncached,
  // What a call does with its arguments.
  returns_argument,  ///< As objc_retain does.
  stores_argument,   ///< The second, where the first points.
  loads_argument,
  looks_up_selector,  ///< Its second argument.
  keeps_nothing,      ///< It calls no hook's original, whatever it is given.
  never_returns,      ///< For no reason that has a role of its own below.
  // Launching and locking.
  opens_image,
  maps_images,
  calls_loads,
  initializes_class,
  calls_initialize,
  waits_for_initialize,
  enters_sync,
  // Crashing.
  drains_pool,
  destroys_ivars,
  probes_stack,
  forwards,
  prepares_forwarding,
  throws_object,
  throws,
  terminates,
  appkit_trap,
  swift_report,
  swift_trap,
  objc_fatal,
  aborts_with_reason,
  aborts,
  kills_thread,
};

struct RuntimeFunction {
  FunctionRole role = FunctionRole::none;
  /// It reads the header of the object that it is given, and keeps the register until it has.
  bool reads_object = false;
  /// Swift's. Its object need have no class, and on arm64 it may leave x9 to x15 as they were.
  bool is_swifts = false;
  bool is_in_app = false;        ///< The linker copies it into each image that uses it.
  bool returns_struct = false;   ///< On x86-64, a hidden pointer goes before the receiver.
  std::optional<int> object_in;  ///< The arm64 register of an entry such as objc_release_x19.
  /// What a stub's name says. These lie in that name.
  std::string_view selector;
  std::string_view class_;

  bool is_send() const { return role >= FunctionRole::send && role <= FunctionRole::send_stub; }
  bool returns() const;
};

/// `name` is a symbol or a frame's function, as any debugger and release spell it.
RuntimeFunction runtime_function(std::string_view name);

/// The part that a function has in a change to a retain count. What `stores` is given outlives the
/// call, and what `clears` is given was a variable's. The compiler wrote one that `destroys`.
OBJCSCOPE_ENUM(CountingRole, none, counts, releases_by_hand, drains, stores, clears, destroys)
CountingRole counting_role(std::string_view name);
/// Whether all the code of the image with this file name that changes a count does so for a caller.
bool is_counting_file(std::string_view name);

/// What a thread waits for while it is in a function. `pause` is a sleep for a set time, and `idle`
/// a wait for events or work. `ulock` is the system call under several kinds of lock.
enum class WaitRole : uint8_t {
  none,
  pause,
  idle,
  ulock,
  mutex,
  rwlock,
  unfair,
  once,
  queue,
  join,
  main_thread,
  semaphore,
  group,
  condition,
};
struct WaitFunction {
  WaitRole role = WaitRole::none;
  bool sleeps = false;  ///< A thread in it is asleep, and is not merely passing through.
};
WaitFunction wait_function(std::string_view name);

/// Whether it has only the characters that selectors have.
bool is_spelt_as_selector(std::string_view text);

/// From 966 on, objc_msgSend is in libobjcMsgSend, of which the shared cache has numbered copies.
bool is_messenger_file(std::string_view name);
bool is_messenger_image(const ImageSet& images, std::optional<size_t> image);
/// libobjc, or a messenger.
bool is_runtime_image(const Runtime& runtime, std::optional<size_t> image);
/// libobjc first.
std::vector<size_t> runtime_images(const Runtime& runtime);

/// Where _objc_msgForward is, or with `returns_struct` its relative on x86-64.
std::optional<uint64_t> forwarder_address(const Runtime& runtime, bool returns_struct = false);

/// Whether Swift's linker has copied its retain and release into this image.
bool has_direct_counting(ImageSet& images, size_t image);

}  // namespace objcscope
