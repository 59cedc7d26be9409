// What objc_msgSend would make of a word.
#pragma once

#include "analysis/inspector/inspector.h"

namespace objcscope {

/// A zombie's class has this before the name of the class that it had.
inline constexpr std::string_view kZombiePrefix = "_NSZombie_";

OBJCSCOPE_ENUM(ReceiverKind, nil, instance, class_, metaclass, tagged, zombie, invalid)
OBJCSCOPE_ENUM(ReceiverProblem, unreadable, misaligned, null_isa, isa_not_a_class, unknown_tag,
               unsigned_isa)

struct Receiver {
  uint64_t value;
  ReceiverKind kind;
  /// With `side`, where a lookup starts. For a metaclass, that is the root class.
  const Class* cls = nullptr;
  Side side = Side::instance;
  std::optional<ReceiverProblem> problem;
  std::string name;  ///< Of its class, or its own if it is one, or of the class a zombie had.

  bool is_object() const { return cls != nullptr; }
};

Receiver identify(Inspector& inspector, uint64_t value);
/// Whether objc_msgSend will crash on this receiver because its isa was written by hand, and so
/// lacks the signature that an arm64e app requires. A super send does not check it.
bool has_unsigned_isa(Inspector& inspector, const Receiver& receiver);
/// Throws bad_input if `address` holds a Swift class stub, which has nothing to show.
void refuse_stub(Inspector& inspector, uint64_t address, const std::string& typed);

}  // namespace objcscope
