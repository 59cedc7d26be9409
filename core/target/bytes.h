// Bounded access to the bytes of an untrusted file. The ELF reader uses it too, so it is all
// inline.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "target/error.h"

namespace objcscope {

static_assert(std::endian::native == std::endian::little, "fields are copied, not swapped");

[[noreturn]] inline void damaged(const std::string& reason) {
  throw Error(ErrorKind::corrupt,
              "truncated or damaged (" + reason + "); rebuild it or copy it again");
}

/// A view that throws rather than read outside itself. `what` names it in that error.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::span<const uint8_t> data, const char* what) : data_(data), what_(what) {}

  uint64_t size() const { return data_.size(); }
  bool empty() const { return data_.empty(); }
  std::span<const uint8_t> span() const { return data_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_.data()), size()}; }
  bool holds(uint64_t offset, uint64_t count) const {
    return offset <= size() && count <= size() - offset;
  }

  Bytes part(uint64_t offset, uint64_t count, const char* what) const {
    if (count == 0) return {{}, what};
    if (!holds(offset, count)) damaged(std::string(what) + " runs past the end of " + what_);
    return {data_.subspan(offset, count), what};
  }
  Bytes from(uint64_t offset, const char* what) const {
    return part(offset, size() - offset, what);
  }

  template <class T>
  T get(uint64_t offset) const {
    if (!holds(offset, sizeof(T))) overrun();
    T value;
    std::memcpy(&value, data_.data() + offset, sizeof value);
    return value;
  }
  uint8_t u8(uint64_t offset) const { return get<uint8_t>(offset); }
  uint16_t u16(uint64_t offset) const { return get<uint16_t>(offset); }
  uint32_t u32(uint64_t offset) const { return get<uint32_t>(offset); }
  uint64_t u64(uint64_t offset) const { return get<uint64_t>(offset); }

  std::string_view string(uint64_t offset) const {
    const size_t end = text().find('\0', offset);
    if (end == std::string_view::npos) overrun();
    return text().substr(offset, end - offset);
  }
  /// At most `limit` bytes of a string that need not end; empty if `offset` is outside.
  std::string_view prefix(uint64_t offset, size_t limit) const {
    const std::string_view field = text().substr(std::min(offset, size()), limit);
    return field.substr(0, field.find('\0'));
  }

 private:
  [[noreturn]] void overrun() const { damaged(std::string(what_) + " ends too soon"); }

  std::span<const uint8_t> data_;
  const char* what_ = "a table";
};

/// Reads variable-length items one after another.
class Cursor {
 public:
  explicit Cursor(Bytes bytes, uint64_t offset = 0) : bytes_(bytes), offset_(offset) {}

  bool done() const { return offset_ >= bytes_.size(); }
  uint64_t offset() const { return offset_; }
  uint8_t byte() { return bytes_.u8(offset_++); }
  uint64_t uleb() { return leb(false); }
  /// In two's complement, since every use is address arithmetic that may wrap.
  uint64_t sleb() { return leb(true); }
  std::string_view string() {
    const std::string_view text = bytes_.string(offset_);
    offset_ += text.size() + 1;
    return text;
  }

 private:
  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint8_t next = byte();
      value |= uint64_t{next & 0x7fU} << shift;
      if ((next & 0x80) != 0) continue;
      const bool negative = is_signed && (next & 0x40) != 0 && shift + 7 < 64;
      return negative ? value | UINT64_MAX << (shift + 7) : value;
    }
    damaged("a number has more than 64 bits");
  }

  Bytes bytes_;
  uint64_t offset_;
};

/// Caps work that a small file could multiply by pointing many entries at the same bytes.
class Budget {
 public:
  Budget(uint64_t units, const char* reason) : left_(units), reason_(reason) {}
  void spend(uint64_t units) {
    if (units > left_) damaged(reason_);
    left_ -= units;
  }

 private:
  uint64_t left_;
  const char* reason_;
};

/// Copies the part of `bytes`, which belong at `offset`, that falls in a window at `start`.
inline void paste(std::span<uint8_t> window, uint64_t start, uint64_t offset,
                  std::span<const uint8_t> bytes) {
  const uint64_t first = std::max(start, offset);
  const uint64_t end = std::min<uint64_t>(start + window.size(), offset + bytes.size());
  if (first < end) std::memcpy(&window[first - start], &bytes[first - offset], end - first);
}
inline void paste(std::span<uint8_t> window, uint64_t start, uint64_t offset, uint64_t word) {
  paste(window, start, offset, {reinterpret_cast<const uint8_t*>(&word), sizeof word});
}

}  // namespace objcscope
