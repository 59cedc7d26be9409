#include "analysis/classes/signatures.h"

#include <algorithm>

#include "analysis/classes/type_encoding.h"

namespace objcscope {
namespace {

enum class Agreement { same, width, none };

bool is_integer_type(const Type& type) {
  return type.kind == Type::Kind::signed_integer || type.kind == Type::Kind::unsigned_integer;
}

// False if the encoding does not tell how a value of this type is passed.
bool add_passed_scalars(const Type& type, std::vector<const Type*>& scalars) {
  if (type.kind == Type::Kind::struct_) {
    return !type.members.empty() && std::ranges::all_of(type.members, [&](const Type& member) {
      return member.kind != Type::Kind::array && add_passed_scalars(member, scalars);
    });
  }
  scalars.push_back(&type);
  return type.kind != Type::Kind::unknown && type.kind != Type::Kind::union_ &&
         type.kind != Type::Kind::bit_field;
}

Agreement scalars_agree(const Type& written, const Type& read) {
  if (written.kind == Type::Kind::floating || read.kind == Type::Kind::floating)
    return written.kind == read.kind && written.size == read.size ? Agreement::same
                                                                  : Agreement::none;
  if (is_integer_type(written) && is_integer_type(read)) {
    // Both CPUs extend a smaller integer to 32 bits, and clear the rest of the register.
    const bool loses_sign = written.kind == Type::Kind::signed_integer && written.size == 4;
    return loses_sign && read.size == 8 ? Agreement::width : Agreement::same;
  }
  if (!is_integer_type(written) && !is_integer_type(read)) return Agreement::same;
  // A C pointer may well carry a number, as a context does. An object may not.
  const auto [number, other] =
      is_integer_type(read) ? std::pair(&read, &written) : std::pair(&written, &read);
  return other->kind == Type::Kind::pointer && number->size == 8 ? Agreement::same
                                                                 : Agreement::none;
}

Agreement values_agree(const Type& written, const Type& read) {
  std::vector<const Type*> from;
  std::vector<const Type*> to;
  if (!add_passed_scalars(written, from) || !add_passed_scalars(read, to)) return Agreement::same;
  // A result that nobody reads does no harm, unless it needs the caller's memory to go in.
  if (read.kind == Type::Kind::void_) return from.size() > 2 ? Agreement::none : Agreement::same;
  if (written.kind == Type::Kind::void_ || from.size() != to.size()) return Agreement::none;
  Agreement worst = Agreement::same;
  for (size_t i = 0; i < from.size(); ++i) {
    // Within a struct, another size moves the fields that follow.
    if (from.size() > 1 && from[i]->size != to[i]->size) return Agreement::none;
    worst = std::max(worst, scalars_agree(*from[i], *to[i]));
  }
  return worst;
}

}  // namespace

std::optional<TypeConflict> type_conflict(std::string_view selector, std::string_view expected,
                                          std::string_view actual) {
  constexpr size_t kFirstArgument = 3;
  if (expected == actual) return {};
  const std::vector<Type> callers = parse_signature(expected);
  const std::vector<Type> method = parse_signature(actual);
  // A vector has no encoding at all, which puts the types after it in the wrong places.
  const size_t count = kFirstArgument + static_cast<size_t>(std::ranges::count(selector, ':'));
  if (callers.size() != count || method.size() != count) return {};
  std::optional<TypeConflict> found;
  for (size_t i = 0; i < count; i = std::max(i + 1, kFirstArgument)) {
    const Agreement agreement =
        i == 0 ? values_agree(method[i], callers[i]) : values_agree(callers[i], method[i]);
    if (agreement == Agreement::same || (found && agreement == Agreement::width)) continue;
    found = {i == 0 ? std::nullopt : std::optional(i - kFirstArgument + 1), callers[i].spelling(),
             method[i].spelling(), agreement == Agreement::width};
    if (agreement == Agreement::none) break;
  }
  return found;
}

}  // namespace objcscope
