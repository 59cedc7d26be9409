#include "analysis/classes/protocol_table.h"

#include <algorithm>
#include <cctype>

#include "objc4/method_list_t.h"
#include "objc4/protocol_list_t.h"
#include "objc4/walk_array.h"

namespace objcscope {

const Protocol& ProtocolTable::at(uint64_t address) {
  if (const auto known = protocols_.find(address); known != protocols_.end()) return known->second;
  const protocol_t record = protocol_t::read(runtime_, address);
  runtime_.memory.string(record.mangledName);  // Without a name it is no protocol.
  Protocol protocol{record, address, runtime_.text(record.mangledName),
                    runtime_.images.at(address)};
  return protocols_.emplace(address, std::move(protocol)).first->second;
}

const ProtocolTable::Protocols& ProtocolTable::in_list(uint64_t list) {
  const auto [entry, added] = lists_.try_emplace(list);
  Protocols& protocols = entry->second;
  if (!added) return protocols;
  runtime_.report.attempt("a protocol list", [&] {
    for (const uint64_t address : read_protocol_refs(runtime_, list))
      protocols.push_back(&at(address));
  });
  return protocols;
}

ProtocolTable::Protocols ProtocolTable::in_image(size_t image) {
  const std::vector<uint64_t> addresses = runtime_.section_pointers(image, "objc_protolist");
  std::vector<Memory::Range> ranges;
  ranges.reserve(addresses.size());
  for (const uint64_t address : addresses) ranges.push_back({address, 96});
  runtime_.memory.prefetch(ranges);
  for (Memory::Range& range : ranges)
    range = {probe([&] { return runtime_.pointer(range.address + 8); }).value_or(range.address), 1};
  runtime_.memory.prefetch(ranges);
  Protocols protocols;
  for (const uint64_t address : addresses) {
    runtime_.report.step("reading protocols", protocols.size(), addresses.size());
    runtime_.report.attempt("a protocol", [&] { protocols.push_back(&at(address)); });
  }
  return protocols;
}

const ProtocolTable::Protocols& ProtocolTable::with_inherited(uint64_t list) {
  const auto [entry, added] = with_inherited_.try_emplace(list);
  Protocols& all = entry->second;
  if (!added || list == 0) return all;
  std::unordered_set<std::string_view> names;
  const auto add = [&](uint64_t more) {
    for (const Protocol* protocol : in_list(more)) {
      runtime_.report.step("reading protocols", all.size(), 0);
      if (names.insert(protocol->name).second) all.push_back(protocol);
    }
  };
  add(list);
  for (size_t next = 0; next < all.size();) add(all[next++]->protocols);
  return all;
}

const std::vector<ProtocolMethod>& ProtocolTable::methods(const Protocol& protocol) {
  const auto [entry, added] = methods_.try_emplace(protocol.address);
  std::vector<ProtocolMethod>& methods = entry->second;
  if (!added) return methods;
  const std::array pointers{protocol.instanceMethods, protocol.classMethods,
                            protocol.optionalInstanceMethods, protocol.optionalClassMethods};
  for (size_t kind = 0; kind < pointers.size(); ++kind) {
    if (pointers[kind] == 0) continue;
    if (runtime_.target.has_process()) method_list_t::prefetch(runtime_, {&pointers[kind], 1});
    runtime_.report.attempt("<" + protocol.name + ">", [&] {
      const auto list = method_list_t::read(runtime_, pointers[kind]);
      const Array entries{"a protocol's methods", list.entry(0), list.count, list.entsize};
      walk_array(runtime_, entries, [&](uint64_t, uint64_t index) {
        const method_t method = list.method(runtime_, static_cast<uint32_t>(index));
        methods.push_back({&protocol, method.name, kind % 2 == 0 ? Side::instance : Side::class_,
                           kind < 2, method.types});
      });
    });
  }
  return methods;
}

const std::vector<property_t>& ProtocolTable::properties(const Protocol& protocol, Side side) {
  const uint64_t list =
      side == Side::instance ? protocol.instanceProperties : protocol.classProperties;
  const auto [entry, added] = properties_.try_emplace(list);
  std::vector<property_t>& properties = entry->second;
  if (added) {
    runtime_.report.attempt("<" + protocol.name + ">",
                            [&] { properties = read_property_list(runtime_, list); });
  }
  return properties;
}

bool is_near_miss(std::string_view written, std::string_view declared, bool in_swift) {
  const auto arguments = [](std::string_view name) { return std::ranges::count(name, ':'); };
  // A Swift method that fails to match its protocol gets its selector from its labels:
  // tableView:didSelectRowAt: for tableView:didSelectRowAtIndexPath:.
  if (in_swift && written.ends_with(':') && declared.size() > written.size() &&
      declared.starts_with(written.substr(0, written.size() - 1)) && arguments(written) > 1 &&
      arguments(written) == arguments(declared)) {
    return std::isupper(static_cast<unsigned char>(declared[written.size() - 1])) != 0;
  }
  if (written.size() > declared.size() + 1 || declared.size() > written.size() + 1) return false;
  // These are on purpose: a helper without the argument, a private twin and a numbered variant.
  if (!is_slip(written, declared) || arguments(written) != arguments(declared)) return false;
  const auto [one, other] = std::ranges::mismatch(written, declared);
  const auto is_letter = [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; };
  const auto is_mark = [&](char c) { return !is_letter(c) && c != ':'; };
  return (one == written.end() || !is_mark(*one)) && (other == declared.end() || !is_mark(*other));
}

}  // namespace objcscope
