#include "to_python.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace objcscope::bindings {
namespace {

py::object owned(PyObject* object) {
  if (object == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

/// Made once and never released, because the interpreter may be gone before static destructors.
struct Keys {
  std::vector<PyObject*> names;
  PyObject* blank;  ///< Copying a dict that has the keys already is faster than growing a new one.
};

Keys* make_keys(const Form& form) {
  // x86_64 is the one enumerator whose underscore is part of its name.
  const char separator = form.kind == Form::Kind::record || form.name == "Arch" ? '_' : '-';
  std::vector<std::string> names(1);
  for (const char c : form.members) {
    if (c == ',') names.emplace_back();
    if (c != ',' && c != ' ') names.back() += c;
  }
  auto* keys = new Keys{.blank = PyDict_New()};
  for (std::string& name : names) {
    if (name.ends_with('_')) name.pop_back();
    std::ranges::replace(name, '_', separator);
    keys->names.push_back(PyUnicode_InternFromString(name.c_str()));
    PyDict_SetItem(keys->blank, keys->names.back(), Py_None);
  }
  return keys;
}

const Keys& keys_of(const Form& form) {
  if (form.keys == nullptr) form.keys = make_keys(form);
  return *static_cast<const Keys*>(form.keys);
}

template <class T>
const T& as(const void* value) {
  return *static_cast<const T*>(value);
}

uint64_t bits_of(const Form& form, const void* value) {
  uint64_t bits = 0;
  std::memcpy(&bits, value, form.size);
  return bits;
}

py::object from_text(const Text& value) {
  if (!value.utf16) return text(value.bytes);
  int little_endian = -1;
  return owned(PyUnicode_DecodeUTF16(
      value.bytes.data(), static_cast<Py_ssize_t>(value.bytes.size()), "replace", &little_endian));
}

py::object from_vector(const Form& form, const void* value) {
  std::array<const void*, 2> ends{};
  form.open(value, ends.data());
  const Form& element = *form.parts[0];
  const char* first = static_cast<const char*>(ends[0]);
  const size_t count =
      static_cast<size_t>(static_cast<const char*>(ends[1]) - first) / element.size;
  py::object list = owned(PyList_New(static_cast<Py_ssize_t>(count)));
  for (size_t i = 0; i < count; ++i) {
    PyList_SET_ITEM(list.ptr(), static_cast<Py_ssize_t>(i),
                    to_python(element, first + i * element.size).release().ptr());
  }
  return list;
}

py::object from_record(const Form& form, const void* value) {
  std::array<const void*, Form::kMostFields> fields;
  form.open(value, fields.data());
  const Keys& keys = keys_of(form);
  py::object record = owned(PyDict_Copy(keys.blank));
  for (size_t i = 0; i < form.parts.size(); ++i) {
    const py::object field = to_python(*form.parts[i], fields[i]);
    if (!field.is_none()) PyDict_SetItem(record.ptr(), keys.names[i], field.ptr());
  }
  return record;
}

}  // namespace

std::string bytes_of(const py::handle& string) {
  return owned(PyUnicode_AsEncodedString(string.ptr(), "utf-8", "surrogateescape"))
      .cast<std::string>();
}

py::object text(std::string_view bytes) {
  return owned(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()),
                                    "backslashreplace"));
}

py::object to_python(const Form& form, const void* value) {
  switch (form.kind) {
    case Form::Kind::boolean:
      return py::bool_(as<bool>(value));
    case Form::Kind::signed_integer: {
      const size_t unused = 64 - 8 * form.size;
      return py::int_(static_cast<int64_t>(bits_of(form, value) << unused) >> unused);
    }
    case Form::Kind::unsigned_integer:
      return py::int_(bits_of(form, value));
    case Form::Kind::floating:  // JSON has no NaN.
      return std::isfinite(as<double>(value)) ? py::cast(as<double>(value)) : py::none();
    case Form::Kind::address:
      return text(hex(as<Address>(value).value));
    case Form::Kind::string:
      return text(as<std::string>(value));
    case Form::Kind::string_view:
      return text(as<std::string_view>(value));
    case Form::Kind::text:
      return from_text(as<Text>(value));
    case Form::Kind::moved_text:
      return text(std::string(std::move(as<MovedText>(value).bytes)));
    case Form::Kind::enumeration:
      return py::reinterpret_borrow<py::object>(keys_of(form).names[bits_of(form, value)]);
    case Form::Kind::optional:
      form.open(value, &value);
      return value != nullptr ? to_python(*form.parts[0], value) : py::none();
    case Form::Kind::vector:
      return from_vector(form, value);
    case Form::Kind::record:
      break;
  }
  return from_record(form, value);
}

std::string annotation(const Form& form, py::dict& definitions) {
  if (form.kind == Form::Kind::optional || form.kind == Form::Kind::vector) {
    return (form.kind == Form::Kind::vector ? "list[" : "Optional[") +
           annotation(*form.parts[0], definitions) + "]";
  }
  if (!form.members.empty() && !definitions.contains(text(form.name))) {
    const std::vector<PyObject*>& names = keys_of(form).names;
    py::dict fields;
    for (size_t i = 0; i < names.size(); ++i)
      fields[names[i]] = form.parts.empty() ? "" : annotation(*form.parts[i], definitions);
    definitions[text(form.name)] = form.parts.empty() ? py::object(py::list(fields)) : fields;
  }
  return std::string(form.name);
}

size_t enumerator(const Form& form, const py::handle& name) {
  const std::vector<PyObject*>& names = keys_of(form).names;
  const auto found = std::ranges::find_if(names, [&](py::handle each) { return each.equal(name); });
  if (found == names.end()) throw py::value_error("no such " + std::string(form.name));
  return static_cast<size_t>(found - names.begin());
}

}  // namespace objcscope::bindings
