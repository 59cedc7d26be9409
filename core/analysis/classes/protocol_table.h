#pragma once

#include "analysis/classes/names.h"
#include "objc4/property_list_t.h"
#include "objc4/protocol_t.h"

namespace objcscope {

/// One copy of a protocol. Each image has its own, so only the name identifies a protocol.
struct Protocol : protocol_t {
  uint64_t address;
  std::string name;
  std::optional<size_t> image;
};

struct ProtocolMethod {
  const Protocol* protocol;
  std::string_view selector;
  Side side;
  bool required;
  uint64_t types;
};

/// Protocols by address. Each part of one is decoded once, and damage to it becomes a warning.
class ProtocolTable {
 public:
  using Protocols = std::vector<const Protocol*>;

  explicit ProtocolTable(Runtime& runtime) : runtime_(runtime) {}

  /// Throws if there is no readable protocol there.
  const Protocol& at(uint64_t address);
  const Protocols& in_list(uint64_t list);
  /// Those that the image's code adopts or names.
  Protocols in_image(size_t image);
  /// Those in the list and then all that they inherit, nearest first and each name once.
  const Protocols& with_inherited(uint64_t list);

  /// Its own, the required ones first.
  const std::vector<ProtocolMethod>& methods(const Protocol& protocol);
  const std::vector<property_t>& properties(const Protocol& protocol, Side side);

 private:
  Runtime& runtime_;
  std::unordered_map<uint64_t, Protocol> protocols_;
  std::unordered_map<uint64_t, Protocols> lists_;
  std::unordered_map<uint64_t, Protocols> with_inherited_;
  std::unordered_map<uint64_t, std::vector<ProtocolMethod>> methods_;
  std::unordered_map<uint64_t, std::vector<property_t>> properties_;  // By list.
};

/// Whether `written` looks like a failed attempt at a protocol's selector `declared`.
bool is_near_miss(std::string_view written, std::string_view declared, bool in_swift);

}  // namespace objcscope
