// Where the code that crashed may have got a value from.
#pragma once

#include "analysis/crash/top_frames.h"
#include "analysis/values/ivars.h"

namespace objcscope {

OBJCSCOPE_ENUM(StorageKind, ivar, variable, global)

/// A place that holds the value now. That the code read it from there is an inference.
struct Storage {
  StorageKind kind;  ///< What sort of place it is.
  std::string name;  ///< As "User._userId" for an ivar.
  /// The property that the ivar stores.
  std::optional<std::string> property;
  std::optional<std::string> declared;  ///< Its declared type, as "NSString *".
  /// The value is an object, and not of the declared class.
  bool mismatch = false;
  std::optional<Ownership> ownership;   ///< How the ivar holds its value.
  std::optional<Value> object;          ///< The object that has the ivar.
  std::optional<std::string> path;      ///< How the frame reaches that object, as "self->_user".
  std::optional<uint32_t> frame;        ///< The frame from which it was found.
  std::optional<std::string> function;  ///< That frame's function.
  OBJCSCOPE_FIELDS(Storage, kind, name, property, declared, mismatch, ownership, object, path,
                   frame, function)
};

/// Searches the variables of `frames`, the ivars of what they point at, and the globals of the
/// first one's image. The most telling come first.
std::vector<Storage> storage_of(Inspector& inspector, const TopFrames& top,
                                const std::vector<OwnFrame>& frames, const Receiver& value);

}  // namespace objcscope
