#pragma once

#include "analysis/value.h"

namespace objcscope {

/// `unknown` is an object ivar of a class compiled without ARC, with no property to tell by.
OBJCSCOPE_ENUM(Ownership, strong, weak, unretained, unknown)

struct Ivar {
  std::string name;
  std::string owner;
  std::string type;
  uint32_t offset;
  uint32_t size;
  std::optional<Ownership> ownership;  ///< For objects only.
  OBJCSCOPE_FIELDS(Ivar, name, owner, type, offset, size, ownership)
};

struct IvarValue : Ivar {
  std::optional<Address> value;  ///< Its first word. Absent if unreadable.
  std::optional<Value> value_info;
  std::vector<Value> members;       ///< Of a struct of scalars, such as CGRect.
  std::optional<std::string> slot;  ///< What it lies on, when the object is on the stack.
  OBJCSCOPE_FIELDS(IvarValue, name, owner, type, offset, size, ownership, value, value_info,
                   members, slot)
};

/// The class's own. Warns, and gives what it can, if they are damaged.
std::vector<Ivar> own_ivars(Inspector& inspector, const Class& cls);
/// With the inherited ones, root first.
std::vector<Ivar> all_ivars(Inspector& inspector, const Class& cls);
IvarValue read_ivar(Inspector& inspector, uint64_t object, const Ivar& ivar);
/// The ivar behind the property whose getter this method is.
std::optional<Ivar> backing_ivar(Inspector& inspector, const Method& getter);

}  // namespace objcscope
