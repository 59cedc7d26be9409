// How a hook passes its message on, found by reading its machine code. Every branch is taken, so
// this says what the code can do, and not what it will.
#pragma once

#include "analysis/inspector/inspector.h"

namespace objcscope {

struct OnwardCall {
  enum class Kind : uint8_t {
    send,
    super_send,
    pointer,   ///< To `target`, which was loaded from `source`.
    computed,  ///< To an address that only running the code would give.
  };
  Kind kind;
  bool to_self;  ///< If not, the receiver is unknown.
  /// Empty if it is unknown, or is the hook's own `_cmd`.
  std::string_view selector;
  bool passes_cmd = false;
  uint64_t target = 0;  ///< For a super send, the class whose superclass is searched, or 0.
  uint64_t source = 0;

  bool operator==(const OnwardCall&) const = default;
};

/// What code does with `_cmd`, other than pass it on as a selector.
enum class CmdUse : uint8_t { none, handed_over, decides };

struct OnwardCalls {
  std::vector<OnwardCall> calls;
  std::vector<uint64_t> objects;  ///< Those at known addresses that it sends messages to.
  CmdUse cmd_use = CmdUse::none;
  bool invokes = false;  ///< It sends -invoke, -performSelector: or the like.
  /// Part of it could not be followed, or it gives its receiver to code that was not.
  bool may_do_more = false;
};

struct CodeEntry {
  uint64_t code;
  uint64_t block = 0;              ///< If it is a block's, which takes no `_cmd`.
  bool returns_in_memory = false;  ///< On x86-64, where that takes the first argument.
  bool takes_invocation = false;   ///< It is a -forwardInvocation:.

  auto operator<=>(const CodeEntry&) const = default;
};

OnwardCalls find_onward_calls(Inspector& inspector, const CodeEntry& entry);

/// Whether an IMP could have this value.
bool is_code_pointer(Inspector& inspector, uint64_t word);

}  // namespace objcscope
