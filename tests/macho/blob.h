#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace objcscope::test {

/// Bytes, built from values that are each as wide as their type.
struct Blob : std::vector<uint8_t> {
  using vector::vector;

  template <class... Values>
  Blob& add(const Values&... values) {
    (put(size(), values), ...);
    return *this;
  }
  Blob& text(std::string_view value, size_t width = 0) {
    const size_t end = size() + (width > 0 ? width : value.size() + 1);
    for (const char c : value) push_back(c);
    resize(end);
    return *this;
  }
  template <class Value>
  Blob& put(size_t offset, const Value& value) {
    return copy(offset, &value, sizeof value);
  }
  Blob& put(size_t offset, const Blob& value) { return copy(offset, value.data(), value.size()); }

 private:
  Blob& copy(size_t offset, const void* source, size_t count) {
    if (size() < offset + count) resize(offset + count);
    if (count > 0) std::memcpy(data() + offset, source, count);
    return *this;
  }
};

}  // namespace objcscope::test
