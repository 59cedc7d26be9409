// A thread that has run out of stack, or is on its way there through hooks that call each other.
#pragma once

#include "analysis/crash/top_frames.h"
#include "analysis/hooks/hook_chain.h"

namespace objcscope {

struct Recursion {
  bool overflowed = false;  ///< The stack is used up. Otherwise it is only going to be.
  /// One round of the calls that repeat, in call order. Empty if no sequence repeats exactly.
  std::vector<OwnFrame> cycle;
  /// The hooked method that those calls belong to, as `objc swizzles` gives it.
  std::optional<HookChain> chain;
  OBJCSCOPE_FIELDS(Recursion, overflowed, cycle, chain)
};

/// A stack is taken to have overflowed only if the thread `may_be_dead`.
std::optional<Recursion> recursion_in(Inspector& inspector, const TopFrames& top, bool may_be_dead,
                                      bool faulted);

}  // namespace objcscope
