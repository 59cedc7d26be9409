#include "analysis/ivars.h"

#include <algorithm>

#include "objc4/ivar_list_t.h"
#include "objc4/property_list_t.h"

namespace objcscope {
namespace {

struct Scalar {
  ScalarKind kind;
  uint32_t size;
};

std::optional<Scalar> scalar_for(char code) {
  constexpr std::string_view kCodes = "csiqlCSIQLBfd@#:*^";
  constexpr std::string_view kSizes = "124841248414888888";
  const size_t index = kCodes.find(code);
  if (index == std::string_view::npos) return {};
  auto kind = index < 5 ? ScalarKind::signed_integer : ScalarKind::unsigned_integer;
  if (index > 10) kind = index < 13 ? ScalarKind::floating : ScalarKind::pointer;
  return {{kind, static_cast<uint32_t>(kSizes[index] - '0')}};
}

// The members of a struct of numbers, nested or not, such as {CGPoint="x"d"y"d}. Members of one
// size leave no padding to guess at; any other struct gives nothing.
std::vector<Scalar> uniform_members(std::string_view type, uint32_t size) {
  std::vector<Scalar> members;
  for (size_t at = 0; at < type.size(); ++at) {
    if (type[at] == '{' || type[at] == '"') {
      at = type.find(type[at] == '{' ? '=' : '"', at + 1);
      if (at == std::string_view::npos) return {};
    } else if (type[at] != '}') {
      const auto member = scalar_for(type[at]);
      if (!member || member->kind == ScalarKind::pointer) return {};
      if (!members.empty() && member->size != members[0].size) return {};
      members.push_back(*member);
    }
  }
  const bool fits = !members.empty() && members.size() * members[0].size == size;
  return fits && members.size() <= 32 ? members : std::vector<Scalar>();
}

std::vector<property_t> own_properties(Inspector& inspector, const Class& cls) {
  return read_property_list(inspector, base_list(inspector, cls.data->ro, ListKind::properties));
}

}  // namespace

std::vector<Ivar> own_ivars(Inspector& inspector, const Class& cls) {
  std::vector<Ivar> ivars;
  if (!cls.data) return ivars;
  const class_ro_t& ro = cls.data->ro;
  inspector.report.attempt("the ivars of " + cls.name, [&] {
    for (const ivar_t& ivar : read_ivar_list(inspector, ro.ivars)) {
      inspector.report.step("reading ivars", ivars.size(), 0);
      ivars.push_back(
          {inspector.text(ivar.name), cls.name, inspector.text(ivar.type), ivar.offset, ivar.size});
    }
    const bool arc = (ro.flags & class_ro_t::RO_IS_ARC) != 0;
    const auto strong = read_ivar_layout(inspector, ro, arc ? ro.ivarLayout : 0);
    const auto weak = read_ivar_layout(inspector, ro, ro.weakIvarLayout);
    std::unordered_map<std::string, Ownership> declared;
    for (const property_t& property :
         arc ? std::vector<property_t>() : own_properties(inspector, cls)) {
      const bool retains = property.attribute('&') || property.attribute('C');
      declared[property.attribute('V').value_or("")] =
          retains ? Ownership::strong : Ownership::unretained;
    }
    for (Ivar& ivar : ivars) {
      if (!ivar.type.starts_with('@')) continue;
      ivar.ownership = arc ? Ownership::unretained : Ownership::unknown;
      if (declared.contains(ivar.name)) ivar.ownership = declared[ivar.name];
      if (std::ranges::binary_search(strong, ivar.offset)) ivar.ownership = Ownership::strong;
      if (std::ranges::binary_search(weak, ivar.offset)) ivar.ownership = Ownership::weak;
    }
  });
  return ivars;
}

std::vector<Ivar> all_ivars(Inspector& inspector, const Class& cls) {
  std::vector<Ivar> ivars;
  for (const Level& level : inspector.classes.chain(cls, Side::instance).levels) {
    const std::vector<Ivar> own = own_ivars(inspector, *level.cls);
    ivars.insert(ivars.begin(), own.begin(), own.end());
    if (ivars.size() > kMaxListEntries) break;
  }
  // The root's isa is shown as an isa, not as an ivar.
  std::erase_if(ivars, [](const Ivar& ivar) { return ivar.offset == 0 && ivar.size == 8; });
  return ivars;
}

IvarValue read_ivar(Inspector& inspector, uint64_t object, const Ivar& ivar) {
  IvarValue result{ivar};
  const uint64_t address = inspector.strip(object) + ivar.offset;
  inspector.report.step("reading ivars", 0, 0);
  inspector.report.attempt(ivar.name, [&] {
    const uint64_t bits = read_bits(inspector.memory, address, ivar.size);
    result.value = bits;
    const char code = ivar.type.empty() ? '?' : ivar.type[0];
    if (code == '@' || code == ':') {
      result.value_info =
          describe(inspector, bits, code == '@' ? Expect::object : Expect::selector);
    } else if (code == '{') {
      uint64_t at = address;
      for (const Scalar& member : uniform_members(ivar.type, ivar.size)) {
        result.members.push_back(describe_scalar(
            inspector, read_bits(inspector.memory, at, member.size), member.size, member.kind));
        at += member.size;
      }
    } else if (const auto scalar = scalar_for(code); scalar || ivar.type.empty()) {
      // Swift records no types.
      result.value_info =
          describe_scalar(inspector, bits, ivar.size, scalar ? scalar->kind : ScalarKind::other);
    }
  });
  return result;
}

std::optional<Ivar> backing_ivar(Inspector& inspector, const Method& getter) {
  const MethodList& list = *getter.list;
  if (list.kind != OwnerKind::class_ || list.side != Side::instance) return {};
  for (const property_t& property : own_properties(inspector, *list.cls)) {
    if (property.attribute('G').value_or(property.name) != getter.entry->name) continue;
    for (const Ivar& ivar : own_ivars(inspector, *list.cls)) {
      if (ivar.name == property.attribute('V')) return ivar;
    }
  }
  return {};
}

}  // namespace objcscope
