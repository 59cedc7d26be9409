#include "analysis/class_table.h"

#include <algorithm>

#include "objc4/category_t.h"

namespace objcscope {
namespace {

std::optional<std::string> name_from_symbol(Runtime& runtime, uint64_t address) {
  const auto symbol = runtime.target.symbol_at(address);
  if (!symbol || symbol->address != address) return {};
  constexpr std::string_view kPrefix = "OBJC_CLASS_$_";
  return symbol->name.substr(symbol->name.starts_with(kPrefix) ? kPrefix.size() : 0);
}

Class decode(Runtime& runtime, uint64_t address) {
  if (!runtime.target.has_process() && !runtime.memory.readable(address)) {
    if (auto imported = name_from_symbol(runtime, address)) return {address, std::move(*imported)};
  }
  Class cls{.address = address, .image = runtime.images.at(address)};
  cls.is_stub = objc_class::is_stub(runtime, address);
  if (!cls.is_stub) {
    cls.data = objc_class::read(runtime, address);
    cls.name = runtime.text(cls.data->ro.name);
    if (!cls.image) cls.image = runtime.images.at(cls.data->ro.address);
  }
  if (cls.name.empty()) {
    cls.name = name_from_symbol(runtime, address).value_or("<unnamed " + hex(address) + ">");
  }
  return cls;
}

bool is_well_formed(Runtime& runtime, uint64_t address) {
  const objc_class cls = objc_class::read(runtime, address);
  if (cls.ro.instanceStart > cls.ro.instanceSize) return false;
  if (cls.ro.name != 0 && runtime.memory.string(cls.ro.name).empty()) return false;
  if (!runtime.target.has_process()) return cls.ro.name != 0;
  // Every isa chain reaches the root metaclass, which is its own class, within two steps.
  const objc_class meta = objc_class::read(runtime, cls.isa);
  return meta.is_meta() && objc_class::read(runtime, meta.isa).isa == meta.isa;
}

}  // namespace

const Class& ClassTable::at(uint64_t address) {
  if (const Class* known = classes_.find(address)) return *known;
  Class cls = decode(runtime_, address);
  const uint64_t future = cls.data ? futures_.replacement(*cls.data, cls.name) : 0;
  if (future != 0) return at(future);
  return *classes_.try_emplace(address, std::move(cls)).first;
}

const Class* ClassTable::as_class(uint64_t address) {
  if (address % 8 != 0 || !runtime_.memory.readable(address)) return nullptr;
  const auto [known, added] = probed_.try_emplace(address, nullptr);
  if (added) {
    *known = probe([&] {
               return is_well_formed(runtime_, address) ? &at(address) : nullptr;
             }).value_or(nullptr);
  }
  return *known;
}

const objc_class* ClassTable::side(const Class& cls, Side side) {
  if (!cls.data) return nullptr;
  if (side == Side::instance) return &*cls.data;
  const Class& meta = at(cls.data->isa);
  if (!meta.is_meta()) corrupt(cls.address, "class", "has an isa that is no metaclass");
  return &*meta.data;
}

const Class* ClassTable::nonmeta(const Class& meta) {
  for (const Class* cls : named(meta.name)) {
    if (cls->data && cls->data->isa == meta.address) return cls;
  }
  return nullptr;
}

Chain ClassTable::chain(const Class& cls, Side side) {
  Chain chain{{{&cls, side}}};
  chain.complete = runtime_.report.attempt("a superclass", [&] {
    for (const Class* each = &cls; each->data && each->data->superclass != 0;) {
      const Class* next = &at(each->data->superclass);
      if (chain.levels.size() > kMaxChainLength ||
          std::ranges::find(chain.levels, next, &Level::cls) != chain.levels.end()) {
        corrupt(each->address, "class", "is in a cycle of superclasses");
      }
      chain.levels.push_back({each = next, side});
    }
  });
  const Class* root = chain.levels.back().cls;
  chain.complete = chain.complete && root->data;
  if (chain.complete && side == Side::class_) chain.levels.push_back({root, Side::instance});
  return chain;
}

Chain ClassTable::chain_above(const Level& level) {
  Chain above = chain(*level.cls, level.side);
  above.levels.erase(above.levels.begin());
  return above;
}

bool ClassTable::is_realized(const Class& cls) {
  if (runtime_.target.has_process()) return cls.data && cls.data->is_realized();
  if (!realized_at_launch_) {
    // Launch realizes each class that has a +load or a category with one, and its superclasses.
    realized_at_launch_.emplace();
    const auto realize = [&](uint64_t address) {
      for (const Level& level : chain(at(address), Side::instance).levels) {
        realized_at_launch_->insert(level.cls->address);
      }
      return true;
    };
    for (size_t image = 0; image < runtime_.images.size(); ++image) {
      for (const uint64_t each : runtime_.section_pointers(image, "objc_nlclslist")) {
        probe([&] { return realize(each); });
      }
      for (const uint64_t each : runtime_.section_pointers(image, "objc_nlcatlist")) {
        probe([&] { return realize(category_t::read(runtime_, each).cls); });
      }
    }
  }
  return realized_at_launch_->contains(cls.address);
}

}  // namespace objcscope
