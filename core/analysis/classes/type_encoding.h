// What @encode writes for an ivar or a property: "i", "@\"NSString\"", "{CGPoint=\"x\"d\"y\"d}".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "objc4/property_list_t.h"

namespace objcscope {

struct Type {
  enum class Kind {
    unknown,  ///< Also what Swift records, which is nothing.
    void_,
    signed_integer,
    unsigned_integer,
    floating,
    bit_field,
    object,
    block,
    class_,
    selector,
    pointer,
    array,
    struct_,
    union_,
  };

  Kind kind = Kind::unknown;
  std::string name;           ///< "int", "CGRect", or an object's "NSString" or "<NSCopying>".
  uint32_t size = 0;          ///< Of a scalar.
  uint32_t count = 0;         ///< An array's elements, or a bit-field's bits.
  std::vector<Type> members;  ///< For a pointer or an array, the one type that it holds.
  std::string field;          ///< Its name as a member of a struct, if the encoding has it.

  /// Never fails: what it cannot read is `unknown`.
  static Type parse(std::string_view encoding);

  bool is_object() const { return kind == Kind::object || kind == Kind::block; }
  bool is_aggregate() const {
    return kind == Kind::array || kind == Kind::struct_ || kind == Kind::union_;
  }
  /// As C spells it: "NSString *", "CGRect", "id<NSCopying>".
  std::string spelling() const;
};

/// Whether two methods' encodings agree, but for the stack offsets and the names of classes, which
/// make no difference to a caller.
bool same_signature(std::string_view a, std::string_view b);

/// A method's result, `self`, `_cmd` and then its arguments.
std::vector<Type> parse_signature(std::string_view encoding);

/// A block's signature as C spells its type: "void (^)(NSString *, long)".
std::string block_spelling(std::string_view encoding);

/// "@property(nonatomic, copy) NSString *name".
std::string declaration(const property_t& property);

/// One scalar within a struct or an array.
struct Field {
  std::string path;  ///< "origin.x", "[2]"; empty if the encoding has no names.
  const Type* type;
  uint64_t bit_offset;
  bool operator==(const Field&) const = default;
};

/// The scalars of an aggregate of `size` bytes. Empty if there are many, or if where they lie is in
/// doubt: an encoding records neither packing nor the type that a bit-field was declared with.
std::vector<Field> fields_of(const Type& type, uint64_t size);

}  // namespace objcscope
