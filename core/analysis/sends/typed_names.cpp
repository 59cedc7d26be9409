#include "analysis/sends/typed_names.h"

#include <algorithm>

#include "analysis/classes/swift_names.h"
#include "analysis/heap/heap.h"
#include "analysis/heap/words.h"

namespace objcscope {

const Class& only_class(Inspector& inspector, const std::vector<const Class*>& found,
                        const ImageFilter* filter) {
  std::vector<const Class*> chosen = found;
  if (filter != nullptr)
    std::erase_if(chosen, [&](const Class* cls) { return !(*filter)(cls->image); });
  if (found.size() == 1 || chosen.size() == 1) return chosen.empty() ? *found[0] : *chosen[0];
  std::string message =
      std::to_string(found.size()) + " classes are named " + found[0]->name + ": ";
  for (const Class* cls : found) {
    message.append(cls == found[0] ? "" : ", ").append(hex(cls->address)).append(" in ");
    message += inspector.images.name(cls->image).value_or("no image");
    if (inspector.classes.is_found_by_name(*cls) == true)
      message += " (objc_getClass finds this one)";
  }
  refuse(message + "; give an address or an instance");
}

void unknown_name(Inspector& inspector, const std::string& name) {
  const std::string symbol = "OBJC_CLASS_$_" + mangle_swift(name).value_or(name);
  for (const uint64_t address : inspector.target.find_symbols(symbol, {})) {
    refuse_stub(inspector, address, name);
  }
  std::vector<std::string> owned;
  std::vector<std::string_view> candidates;
  for (const Class* cls : inspector.classes.all()) {
    if (auto demangled = demangle_swift(cls->name)) {
      owned.push_back(std::move(*demangled));
    } else {
      candidates.push_back(cls->name);
    }
  }
  if (inspector.report.damage_count() > 0) {
    throw Error(ErrorKind::read_failed,
                "'" + name + "' may be a class that could not be read (" +
                    inspector.report.latest_damage() + ")" + inspector.advice_on_gaps(),
                inspector.report.latest_damage_address());
  }
  const auto frame = inspector.target.selected_frame();
  if (frame) {
    for (const Variable& variable : inspector.stacks.variables(*frame))
      owned.push_back(variable.name);
  }
  candidates.insert(candidates.end(), owned.begin(), owned.end());
  refuse(std::string(frame ? "no class or variable" : "no class") + " is named '" + name + "'" +
         suggestion(nearest(name, candidates), "`objc classes` lists the classes"));
}

uint64_t sole_instance(Inspector& inspector, const Class& cls, const std::string& ivar) {
  constexpr size_t kMostNamed = 5;
  Heap heap(inspector);
  heap.walk();
  std::unordered_map<const Class*, bool> is_below;
  std::vector<uint64_t> found;
  for (uint32_t node = 0; node < heap.size(); ++node) {
    const Shape& shape = heap.shape(node);
    if (shape.form != Shape::Form::object) continue;
    const auto [known, added] = is_below.try_emplace(shape.cls);
    if (added) {
      for (const Level& level : inspector.classes.chain(*shape.cls, Side::instance).levels)
        known->second |= level.cls == &cls;
    }
    if (known->second) found.push_back(heap[node].address);
  }
  if (found.size() == 1 && heap.is_listed()) return found[0];
  std::string message = "'" + ivar + "' is in each instance of " + cls.name + ", and ";
  if (found.empty()) refuse(message + "none was found; give a variable or an address");
  message +=
      heap.is_listed() ? "there are " + std::to_string(found.size()) : "there may be several";
  message += "; put an address in place of the class: ";
  for (size_t i = 0; i < std::min(found.size(), kMostNamed); ++i)
    message += (i > 0 ? ", " : "") + hex(found[i]);
  refuse(message + (found.size() > kMostNamed ? " and so on" : ""));
}

std::optional<uint64_t> global_with_symbol(Inspector& inspector, const std::string& name) {
  std::set<uint64_t> found;
  for (const uint64_t address : inspector.target.find_symbols(name, {})) {
    const Section* section = inspector.images.section_at(address);
    if (section != nullptr && holds_variables(*section)) found.insert(address);
  }
  if (found.size() > 1) {
    refuse(std::to_string(found.size()) + " globals are named " + name + "; give one as *" +
           hex(*found.begin()) + " or *" + hex(*found.rbegin()));
  }
  return found.empty() ? std::nullopt : std::optional(*found.begin());
}

std::vector<NamedGlobal> pointing_globals(Inspector& inspector) {
  std::vector<NamedGlobal> found;
  const auto take = [&](uint64_t at, uint64_t word) {
    inspector.report.step("naming globals", found.size(), 0);
    const uint64_t target = inspector.strip(word);
    if (target < Memory::kPageSize || inspector.images.at(target)) return;
    const auto symbol = inspector.target.symbol_at(at);
    if (!symbol || symbol->address != at || !inspector.memory.readable(target)) return;
    const Receiver held = identify(inspector, word);
    const bool is_instance = held.kind == ReceiverKind::instance;
    if (auto name = name_global(inspector, at, is_instance ? held.cls : nullptr))
      found.push_back({*std::move(name), at});
  };
  for (size_t image = 0; image < inspector.images.size(); ++image) {
    if (inspector.images.is_system(image)) continue;
    for (const Section& section : inspector.images.sections(image)) {
      if (!holds_variables(section)) continue;
      if (const auto hole =
              for_each_word(inspector, section.address, section.address + section.size, take))
        inspector.report.warn(ErrorKind::read_failed, "some globals could not be read", hole);
    }
  }
  return found;
}

uint64_t static_in(Inspector& inspector, const std::string& function, const std::string& variable) {
  if (function.empty()) {
    if (const auto address = global_with_symbol(inspector, variable)) return *address;
  }
  std::vector<NamedGlobal> found = pointing_globals(inspector);
  std::erase_if(found, [&](const NamedGlobal& each) {
    const std::string own = each.name.function.value_or("");
    return (own != function && own != "a block in " + function) ||
           (!variable.empty() && each.name.variable != variable);
  });
  if (found.size() == 1) return found[0].address;
  if (found.empty() && function.empty()) refuse("no global was found that is named " + variable);
  if (found.empty()) {
    refuse("no static " + (variable.empty() ? "" : variable + " ") + "of " + function +
           " was found that holds anything; a message is written without its sign");
  }
  std::string message = "that may mean " + std::to_string(found.size()) + " variables; give one: ";
  for (const NamedGlobal& each : found) {
    message += &each == found.data() ? "" : ", ";
    message += variable.empty() ? function + "::" + each.name.variable : "*" + hex(each.address);
  }
  refuse(message);
}

}  // namespace objcscope
