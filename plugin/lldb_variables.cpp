// The half of LldbTarget that reads variables. It never asks for a dynamic type, a synthetic child
// or a summary: LLDB may run code in the target to get those.
#include <lldb/API/SBVariablesOptions.h>

#include <charconv>

#include "lldb_target.h"

namespace objcscope {
namespace {

lldb::SBValue plain(lldb::SBValue value) {
  value.SetPreferDynamicValue(lldb::eNoDynamicValues);
  value.SetPreferSyntheticValue(false);
  return value;
}

ScalarKind kind_of(uint32_t flags) {
  if ((flags & (lldb::eTypeIsPointer | lldb::eTypeIsReference | lldb::eTypeIsBlock)) != 0)
    return ScalarKind::pointer;
  if ((flags & (lldb::eTypeIsArray | lldb::eTypeIsVector | lldb::eTypeIsComplex)) != 0)
    return ScalarKind::other;
  if ((flags & lldb::eTypeIsFloat) != 0) return ScalarKind::floating;
  if ((flags & (lldb::eTypeIsSigned | lldb::eTypeIsEnumeration)) != 0)
    return ScalarKind::signed_integer;
  return (flags & lldb::eTypeIsScalar) != 0 ? ScalarKind::unsigned_integer : ScalarKind::other;
}

uint32_t flags_of(lldb::SBValue& value) {
  return value.GetType().GetCanonicalType().GetTypeFlags();
}

// For a pointer that optimised code only computes, GetLoadAddress gives what it points at.
std::optional<uint64_t> address_of(lldb::SBValue& value) {
  const lldb::addr_t address = value.GetLoadAddress();
  const bool stored =
      address != LLDB_INVALID_ADDRESS && text_of(value.GetLocation()).starts_with("0x");
  return stored ? std::optional(address) : std::nullopt;
}

Variable describe(lldb::SBValue value, const std::string& name) {
  const uint32_t flags = flags_of(value);
  Variable variable{name, kind_of(flags), value.GetByteSize(), address_of(value)};
  lldb::SBError error;
  const uint64_t bits = value.GetValueAsUnsigned(error);
  if (error.Success() && variable.kind != ScalarKind::floating) variable.value = bits;
  if ((flags & lldb::eTypeIsEnumeration) != 0) variable.summary = text_of(value.GetValue());
  return variable;
}

void flatten(lldb::SBValue value, const std::string& name, size_t end, std::vector<Variable>& out) {
  const uint32_t flags = flags_of(value);
  const bool array = (flags & lldb::eTypeIsArray) != 0;
  // LLDB counts a pointer to an Objective-C object as a class too.
  const bool record = (flags & (lldb::eTypeIsStructUnion | lldb::eTypeIsClass)) != 0 &&
                      kind_of(flags) != ScalarKind::pointer;
  const auto room = static_cast<uint32_t>(end - std::min(end, out.size()));
  const uint32_t count = array || record ? value.GetNumChildren(room + 1) : 0;
  // What is too large to list, or not in memory, stands whole under its own name.
  if (count == 0 || count > room || !address_of(value)) {
    out.push_back(describe(value, name));
    return;
  }
  for (uint32_t i = 0; i < count; ++i) {
    lldb::SBValue child = plain(value.GetChildAtIndex(i, lldb::eNoDynamicValues, false));
    const std::string member = text_of(child.GetName());
    flatten(child, std::string(name).append(array || member.empty() ? "" : ".").append(member), end,
            out);
  }
}

}  // namespace

std::vector<Variable> LldbTarget::variables(FrameId frame, uint32_t limit) {
  lldb::SBVariablesOptions options;
  options.SetIncludeArguments(true);
  options.SetIncludeLocals(true);
  options.SetInScopeOnly(true);
  options.SetIncludeRuntimeSupportValues(true);  // self and _cmd.
  options.SetUseDynamic(lldb::eNoDynamicValues);
  const lldb::SBValueList values = frame_at(frame).GetVariables(options);
  std::vector<Variable> variables;
  for (uint32_t i = 0; i < values.GetSize(); ++i) {
    lldb::SBValue value = plain(values.GetValueAtIndex(i));
    flatten(value, text_of(value.GetName()), variables.size() + limit, variables);
  }
  return variables;
}

std::optional<Variable> LldbTarget::variable(FrameId frame, const std::vector<std::string>& path) {
  lldb::SBValue value = frame_at(frame).FindVariable(path[0].c_str(), lldb::eNoDynamicValues);
  if (!value.IsValid())
    value = frame_at(frame).FindValue(path[0].c_str(), lldb::eValueTypeVariableStatic,
                                      lldb::eNoDynamicValues);
  if (!value.IsValid()) value = target_.FindFirstGlobalVariable(path[0].c_str());
  for (const std::string& member : std::span(path).subspan(1)) {
    uint32_t index = 0;
    const bool numeric =
        std::from_chars(member.data(), member.data() + member.size(), index).ec == std::errc();
    value = numeric ? plain(value).GetChildAtIndex(index, lldb::eNoDynamicValues, true)
                    : plain(value).GetChildMemberWithName(member.c_str(), lldb::eNoDynamicValues);
  }
  return value.IsValid() ? std::optional(describe(plain(value), path.back())) : std::nullopt;
}

}  // namespace objcscope
