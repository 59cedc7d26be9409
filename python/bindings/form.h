// A table that describes a C++ type, made from the field lists in target/reflect.h. One function
// reads these, which compiles far more quickly than a conversion for each type would.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "analysis/values/foundation.h"
#include "listing/plain_listing.h"

namespace objcscope::bindings {

struct Form {
  enum class Kind : uint8_t {
    boolean,
    signed_integer,
    unsigned_integer,
    floating,
    address,
    string,
    string_view,
    text,
    moved_text,
    enumeration,
    optional,
    vector,
    record
  };
  static constexpr size_t kMostFields = 48;

  Kind kind;
  size_t size;
  std::string_view name;
  std::string_view members;            ///< A record's fields or an enum's names, with commas.
  std::span<const Form* const> parts;  ///< Each field's form, or the element's.
  /// Writes the address of each field, or those of the first element and of the end.
  void (*open)(const void* value, const void** out) = nullptr;
  mutable void* keys = nullptr;  ///< What to_python.cpp has made of `members`.
};

template <class T, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
constexpr Form make_form();
template <class T>
inline constinit Form form_of = make_form<T>();

template <class... Types>
struct Forms {
  static_assert(sizeof...(Types) <= Form::kMostFields);
  static constexpr std::array<const Form*, sizeof...(Types)> kAll{&form_of<Types>...};
};

struct FormsOfFields {
  template <class... Fields>
  Forms<Fields...> operator()(const Fields&...) const {
    return {};
  }
};

template <class T>
void open_value(const void* value, const void** out) {
  const T& whole = *static_cast<const T*>(value);
  if constexpr (kIs<T, std::optional>) {
    *out = whole ? &*whole : nullptr;
  } else if constexpr (kIs<T, std::vector>) {
    out[0] = whole.data();
    out[1] = whole.data() + whole.size();
  } else {
    whole.with_fields([&](const auto&... field) { ((*out++ = &field), ...); });
  }
}

template <class T>
constexpr Form make_form() {
  using enum Form::Kind;
  if constexpr (kIs<T, std::optional> || kIs<T, std::vector>) {
    return {.kind = kIs<T, std::vector> ? vector : optional,
            .size = sizeof(T),
            .parts = Forms<typename T::value_type>::kAll,
            .open = open_value<T>};
  } else if constexpr (requires { T::kFieldNames; }) {
    using Fields = decltype(std::declval<T>().with_fields(FormsOfFields()));
    return {record, sizeof(T), T::kTypeName, T::kFieldNames, Fields::kAll, open_value<T>};
  } else if constexpr (std::is_enum_v<T>) {
    return {enumeration, sizeof(T), enum_name(T{}), enumerator_names(T{})};
  } else if constexpr (std::is_same_v<T, Address>) {
    return {address, sizeof(T), "str"};
  } else if constexpr (std::is_same_v<T, Text>) {
    return {text, sizeof(T), "str"};
  } else if constexpr (std::is_same_v<T, MovedText>) {
    return {moved_text, sizeof(T), "str"};
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return {string_view, sizeof(T), "str"};
  } else if constexpr (std::is_base_of_v<std::string, T>) {
    return {string, sizeof(T), "str"};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {boolean, sizeof(T), "bool"};
  } else if constexpr (std::is_same_v<T, double>) {
    return {floating, sizeof(T), "float"};
  } else {
    static_assert(std::is_integral_v<T>);
    return {std::is_signed_v<T> ? signed_integer : unsigned_integer, sizeof(T), "int"};
  }
}

}  // namespace objcscope::bindings
