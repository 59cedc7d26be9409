// What a name that the user has typed stands for, where the debugger's variables do not say.
#pragma once

#include "analysis/heap/source_names.h"

namespace objcscope {

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(ErrorKind::bad_input, message);
}

/// Of classes with one name, the only one, or the only one that `filter` takes.
const Class& only_class(Inspector& inspector, const std::vector<const Class*>& found,
                        const ImageFilter* filter);
/// Says why nothing has that name, with the nearest that something has.
[[noreturn]] void unknown_name(Inspector& inspector, const std::string& name);
/// The heap's commands write a reference as Class.ivar, which is enough if there is one instance.
uint64_t sole_instance(Inspector& inspector, const Class& cls, const std::string& ivar);

/// The address of the only variable with this symbol, which needs no debug info.
std::optional<uint64_t> global_with_symbol(Inspector& inspector, const std::string& name);

struct NamedGlobal {
  GlobalName name;
  uint64_t address;
};
/// The app's globals and statics that point outside the images, as the heap's commands name them.
std::vector<NamedGlobal> pointing_globals(Inspector& inspector);
/// The address of the one of those that `function` declares, or with none, of a global. One of the
/// two names may be empty.
uint64_t static_in(Inspector& inspector, const std::string& function, const std::string& variable);

}  // namespace objcscope
