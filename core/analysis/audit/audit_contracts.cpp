// Whether each class has the methods that its protocols and properties lead callers to expect, and
// the types that its protocols and superclasses do. docs/audit.md gives the rules.
#include <algorithm>

#include "analysis/audit/class_family.h"
#include "analysis/audit/property_collisions.h"
#include "analysis/lookup/implementation.h"
#include "analysis/lookup/unseen_methods.h"
#include "analysis/sends/forwarding.h"

namespace objcscope {
namespace {

/// A method of one of a class's protocols.
struct Obligation {
  const ProtocolMethod* method;
  const Declarations* adopter;
  bool is_own;  ///< The class adopts the protocol itself, in an image that was asked about.
};

bool is_named_abstract(const Class& cls) {
  const auto has = [&](std::string_view word) { return cls.name.find(word) != std::string::npos; };
  return has("Abstract") || has("Base");
}

class ContractAudit {
 public:
  ContractAudit(Audit& audit, const std::vector<const Class*>& classes)
      : audit_(audit), inspector_(audit.inspector), families_(audit, classes) {}

  void check(const Class& cls) {
    if (cls.is_unbuilt || cls.is_generic || cls.is_stub) return;
    if (!is_asked(cls.image) && !families_.is_extended(cls)) return;
    for (const Side side : {Side::instance, Side::class_}) {
      const Chain chain = inspector_.classes.chain(cls, side);
      settled_.clear();
      check_protocols(chain);
      check_overrides(chain);
      for (const Declarations& each : families_.declarations(cls)) {
        if (is_asked(each.image)) check_properties(chain, each);
      }
    }
  }

 private:
  // Code that makes classes and methods at run time seldom troubles to describe them exactly.
  bool is_asked(std::optional<size_t> image) const { return image && audit_.concerns(image); }

  template <class Visit>
  void each_declarations(const Chain& chain, Visit visit) {
    for (const Level& level : chain.levels) {
      if (level.side != chain.levels[0].side) break;
      for (const Declarations& each : families_.declarations(*level.cls)) visit(*level.cls, each);
    }
  }

  std::vector<Obligation> obligations(const Chain& chain) {
    std::vector<Obligation> all;
    std::unordered_set<std::string_view> seen{"NSObject"};  // Every root class has its methods.
    each_declarations(chain, [&](const Class& cls, const Declarations& adopter) {
      const bool is_own = &cls == chain.levels[0].cls && is_asked(adopter.image);
      for (const Protocol* protocol : protocols_.with_inherited(adopter.protocols)) {
        // Of the many that the system's classes adopt, these are for subclasses to implement.
        const bool matters = families_.is_near(adopter.image) ||
                             protocol->name.ends_with("Delegate") ||
                             protocol->name.ends_with("DataSource");
        if (!matters || !seen.insert(protocol->name).second) continue;
        for (const ProtocolMethod& method : protocols_.methods(*protocol)) {
          if (method.side == chain.levels[0].side) all.push_back({&method, &adopter, is_own});
        }
      }
    });
    return all;
  }

  void check_protocols(const Chain& chain) {
    const auto [cls, side] = chain.levels[0];
    const std::vector<Obligation> all = obligations(chain);
    if (all.empty()) return;
    std::unordered_set<std::string_view> declared;
    for (const Obligation& each : all) declared.insert(each.method->selector);
    std::vector<Method> undeclared = asked_methods(*cls, side);
    std::erase_if(undeclared, [&](const Method& m) { return declared.contains(m.entry->name); });

    for (const Obligation& each : all) {
      const std::string_view selector = each.method->selector;
      inspector_.report.step("checking protocols", 0, all.size());
      if (settled_.contains(selector)) continue;
      if (const Method* own = families_.named_method(*cls, side, selector)) {
        if (is_asked(own->list->image)) check_types(*cls, *own, *each.method);
      } else if (!check_spelling(chain, undeclared, each) && each.is_own && each.method->required) {
        check_required(chain, each);
      }
    }
  }

  std::vector<Method> asked_methods(const Class& cls, Side side) {
    std::vector<Method> methods;
    for (const MethodList& list : inspector_.methods.of(cls, side, Detail::entries).lists) {
      if (!is_asked(list.image)) continue;
      for (const method_t& entry : list.methods) {
        if (entry.is_named()) methods.push_back({&list, &entry});
      }
    }
    return methods;
  }

  std::optional<TypeConflict> conflict(std::string_view selector, uint64_t expected,
                                       uint64_t actual) {
    if (expected == actual) return {};
    return type_conflict(selector, inspector_.text(expected), inspector_.text(actual));
  }

  std::string owner_of(const Method& method) {
    return code_of(inspector_, method).origin.value_or(method.list->owner);
  }

  static Finding finding(FindingKind kind, const Level& level, std::string_view selector,
                         Contract contract) {
    const bool is_missing =
        kind == FindingKind::missing_required || kind == FindingKind::missing_accessor;
    const bool is_slight = contract.dynamic || (contract.conflict && contract.conflict->only_width);
    return {.kind = kind,
            .class_ = level.cls->name,
            .severity = is_slight    ? Severity::low
                        : is_missing ? Severity::medium
                                     : Severity::high,
            .side = level.side,
            .selector = std::string(selector),
            .types_differ = contract.conflict.has_value(),
            .addresses = {level.cls->address},
            .contract = std::move(contract)};
  }

  static Contract contract_of(const ProtocolMethod& method) {
    return {std::string(method.selector), method.protocol->name, method.required};
  }

  void check_types(const Class& cls, const Method& method, const ProtocolMethod& declared) {
    auto found = conflict(declared.selector, declared.types, method.entry->types);
    if (!found || method.list->kind == OwnerKind::runtime) return;
    settled_.insert(declared.selector);
    Contract contract = contract_of(declared);
    contract.conflict = std::move(found);
    Finding made = finding(FindingKind::signature_mismatch, {&cls, declared.side},
                           declared.selector, std::move(contract));
    made.owners = {owner_of(method), "<" + declared.protocol->name + ">"};
    made.owner_kinds = {method.list->kind};
    made.types = {inspector_.text(method.entry->types), inspector_.text(declared.types)};
    audit_.add(std::move(made), {method.list->image, declared.protocol->image});
  }

  bool inherits_from_another_image(const Chain& chain) {
    const auto [cls, side] = chain.levels[0];
    for (const Level& level : std::span(chain.levels).subspan(1)) {
      if (level.side != side) break;
      if (level.cls->image && level.cls->image != cls->image) return true;
      for (const MethodList& list :
           inspector_.methods.of(*level.cls, side, Detail::entries).lists) {
        if (list.image && list.image != cls->image) return true;
      }
    }
    return false;
  }

  // Within one image the compiler has seen both methods. A category's is `hides-inherited`.
  void check_overrides(const Chain& chain) {
    const auto [cls, side] = chain.levels[0];
    if (!is_asked(cls->image) || !inherits_from_another_image(chain)) return;
    for (const Method& method : asked_methods(*cls, side)) {
      const std::string_view selector = method.entry->name;
      if (method.list->kind != OwnerKind::class_ || selector.starts_with(".cxx_")) continue;
      const auto above = families_.overridden(chain, method);
      if (!above || !above->list->image || above->list->image == cls->image) continue;
      auto found = conflict(selector, above->entry->types, method.entry->types);
      if (!found || settled_.contains(selector)) continue;
      inspector_.methods.find(*above->list->cls, side, selector);  // Names a system category.
      Finding made = finding(FindingKind::signature_mismatch, chain.levels[0], selector,
                             {.selector = std::string(selector), .conflict = std::move(found)});
      made.owners = {owner_of(method), above->list->owner};
      made.owner_kinds = {method.list->kind, above->list->kind};
      made.types = {inspector_.text(method.entry->types), inspector_.text(above->entry->types)};
      audit_.add(std::move(made), {cls->image, above->list->image});
    }
  }

  bool check_spelling(const Chain& chain, const std::vector<Method>& candidates,
                      const Obligation& obligation) {
    const Level& level = chain.levels[0];
    const ProtocolMethod& declared = *obligation.method;
    const bool in_swift = level.cls->data && level.cls->data->is_swift;
    const auto written = std::ranges::find_if(candidates, [&](const Method& each) {
      return is_near_miss(each.entry->name, declared.selector, in_swift) &&
             !has_its_own_purpose(chain, each, declared.selector);
    });
    if (written == candidates.end()) return false;
    settled_.insert(declared.selector);
    Finding made =
        finding(FindingKind::near_miss, level, written->entry->name, contract_of(declared));
    made.owners = {owner_of(*written)};
    made.owner_kinds = {written->list->kind};
    made.confidence = Confidence::likely;
    audit_.add(std::move(made), {written->list->image});
    return true;
  }

  bool has_its_own_purpose(const Chain& chain, const Method& method, std::string_view declared) {
    const auto [cls, side] = chain.levels[0];
    const std::string_view selector = method.entry->name;
    const auto implements = [&](const Class* each) {
      return families_.named_method(*each, side, declared) != nullptr;
    };
    // Where the app has the right spelling too, the author knows it.
    const bool is_known = std::ranges::any_of(families_.descendants(*cls), implements) ||
                          std::ranges::any_of(chain.levels, [&](const Level& level) {
                            return families_.is_near(level.cls->image) && implements(level.cls);
                          });
    return is_known || families_.overridden(chain, method) ||
           property_with(chain, selector) != nullptr || is_in_any_protocol(selector);
  }

  bool is_in_any_protocol(std::string_view selector) {
    if (!protocol_selectors_) {
      protocol_selectors_.emplace();
      for (size_t image = 0; image < inspector_.images.size(); ++image) {
        if (!families_.is_near(image)) continue;
        for (const Protocol* protocol : protocols_.in_image(image)) {
          for (const ProtocolMethod& each : protocols_.methods(*protocol))
            protocol_selectors_->insert(each.selector);
        }
      }
    }
    return protocol_selectors_->contains(selector);
  }

  const property_t* property_with(const Chain& chain, std::string_view accessor) {
    const property_t* found = nullptr;
    each_declarations(chain, [&](const Class&, const Declarations& each) {
      for (const property_t& property : families_.properties(each, chain.levels[0].side)) {
        if (found != nullptr && found->is_dynamic()) return;
        if (std::ranges::count(property.accessors(), accessor) > 0) found = &property;
      }
    });
    return found;
  }

  void check_required(const Chain& chain, const Obligation& obligation) {
    const auto [cls, side] = chain.levels[0];
    const ProtocolMethod& declared = *obligation.method;
    const Lookup inherited = inspector_.methods.lookup(chain, declared.selector);
    if (const Method* winner = inherited.winner()) {
      if (winner->list->side == side) check_types(*cls, *winner, declared);
      return;
    }
    settled_.insert(declared.selector);
    // A class object can stand in for an instance, as its own delegate.
    if (side == Side::instance && families_.named_method(*cls, Side::class_, declared.selector))
      return;
    for (const Class* each : classes_that_lack(chain, declared.selector)) {
      const Chain own = inspector_.classes.chain(*each, side);
      const property_t* property = property_with(own, declared.selector);
      if (property != nullptr && property->is_dynamic()) continue;
      const auto confidence =
          confidence_of_absence(own, declared.selector, declared.protocol->name);
      if (confidence == Confidence::possible) {
        ++audit_.result.methods_out_of_sight;
      } else if (confidence) {
        report_missing(FindingKind::missing_required, {each, side}, *obligation.adopter,
                       contract_of(declared), *confidence);
      }
    }
  }

  // A class that leaves a method to its subclasses is abstract. Then those that have no subclass
  // of their own must have the method.
  std::vector<const Class*> classes_that_lack(const Chain& chain, std::string_view selector) {
    const auto [cls, side] = chain.levels[0];
    std::vector<const Class*> lacking;
    bool is_abstract = is_named_abstract(*cls);
    for (const Class* each : families_.descendants(*cls)) {
      const Chain own = inspector_.classes.chain(*each, side);
      if (inspector_.methods.lookup(own, selector).winner() != nullptr) {
        is_abstract = true;
      } else if (families_.descendants(*each).empty() && !is_named_abstract(*each)) {
        lacking.push_back(each);
      }
    }
    if (!is_abstract) return {cls};
    return families_.is_near(cls->image) ? lacking : std::vector<const Class*>();
  }

  // Nothing if the class may well answer, and `possible` if a class that is out of sight may.
  std::optional<Confidence> confidence_of_absence(const Chain& chain, std::string_view selector,
                                                  std::string_view protocol) {
    const Level& level = chain.levels[0];
    // Swift refuses to compile a class that lacks one.
    if (level.cls->data && level.cls->data->is_swift) return {};
    for (const Level& each : chain.levels) {
      if (!inspector_.methods.find(*each.cls, each.side, selector).certain) return {};
    }
    if (!forwarders(inspector_, level).empty()) return {};
    if (!chain.complete) {
      const std::string& top = chain.levels.back().cls->name;
      // Files do not say that NSMutableURLRequest inherits from a category on NSURLRequest.
      if (top != "NSObject" && families_.is_added_to_an_unseen_class(level.side, selector)) {
        ++audit_.result.methods_out_of_sight;
        return {};
      }
      return unseen_class_may_have(top, selector, protocol) ? Confidence::possible
                                                            : Confidence::likely;
    }
    const objc_class* meta = inspector_.classes.side(*level.cls, Side::class_);
    return meta->has(class_rw_t::RW_INITIALIZED) ? Confidence::certain : Confidence::likely;
  }

  void report_missing(FindingKind kind, const Level& level, const Declarations& declarer,
                      Contract contract, Confidence confidence) {
    const std::string selector = contract.selector;
    Finding made = finding(kind, level, selector, std::move(contract));
    made.owners = {*declarer.owner};
    made.confidence = confidence;
    audit_.add(std::move(made), {declarer.image, level.cls->image});
  }

  void check_properties(const Chain& chain, const Declarations& declarer) {
    const auto [cls, side] = chain.levels[0];
    for (const property_t& property : families_.properties(declarer, side)) {
      inspector_.report.step("checking properties", 0, 0);
      if (property.attributes.empty()) continue;  // Unreadable, so it may be read-only.
      if (may_collide(chain, declarer, property))
        audit_property_name(audit_, families_, code_, chain, property);
      if (property.attribute('V')) continue;  // The compiler wrote its accessors.
      for (const std::string& accessor : property.accessors()) {
        if (families_.named_method(*cls, side, accessor) == nullptr &&
            !is_from_a_protocol(chain, property)) {
          check_accessor(chain, declarer, property, accessor);
        }
      }
    }
  }

  // Only in a process can the accessors' calls to the superclass be seen.
  bool may_collide(const Chain& chain, const Declarations& declarer, const property_t& property) {
    const auto [cls, side] = chain.levels[0];
    return inspector_.target.has_process() && side == Side::instance &&
           declarer.owner == &cls->name && cls->image &&
           !inspector_.images.is_system(*cls->image) && !property.is_dynamic() &&
           !is_from_a_protocol(chain, property);
  }

  // The compiler copies the properties of a class's protocols into its list, optional ones too.
  bool is_from_a_protocol(const Chain& chain, const property_t& property) {
    for (const Declarations& each : families_.declarations(*chain.levels[0].cls)) {
      for (const Protocol* protocol : protocols_.with_inherited(each.protocols)) {
        const auto& declared = protocols_.properties(*protocol, chain.levels[0].side);
        if (std::ranges::count(declared, property.name, &property_t::name) > 0) return true;
      }
    }
    return false;
  }

  void check_accessor(const Chain& chain, const Declarations& declarer, const property_t& property,
                      const std::string& accessor) {
    const auto [cls, side] = chain.levels[0];
    // @dynamic promises the method by the time that it is sent. That can be held against a class
    // only once it is in use.
    const bool dynamic = property.is_dynamic();
    if (dynamic && !(inspector_.target.has_process() && inspector_.classes.is_realized(*cls) &&
                     is_sent(declarer, accessor))) {
      return;
    }
    if (inspector_.methods.lookup(chain, accessor).winner() != nullptr) return;
    for (const Class* each : classes_that_lack(chain, accessor)) {
      const auto confidence =
          confidence_of_absence(inspector_.classes.chain(*each, side), accessor, {});
      if (!confidence || (dynamic && confidence != Confidence::certain)) continue;
      // A class may well declare its superclass's property again. A category is for adding one.
      if (confidence == Confidence::possible && declarer.owner == &cls->name) {
        ++audit_.result.methods_out_of_sight;
        continue;
      }
      report_missing(FindingKind::missing_accessor, {each, side}, declarer,
                     {.selector = accessor, .property = property.name, .dynamic = dynamic},
                     dynamic ? Confidence::likely : *confidence);
    }
  }

  bool is_sent(const Declarations& declarer, std::string_view selector) {
    if (!declarer.image) return false;
    const auto [entry, added] = sent_.try_emplace(*declarer.image);
    if (added) {
      for (const std::string_view name : referenced_selectors(inspector_, *declarer.image))
        entry->second.insert(name);
    }
    return entry->second.contains(selector);
  }

  static std::vector<std::string_view> referenced_selectors(Inspector& inspector, size_t image) {
    std::vector<Memory::Range> ranges;
    for (const uint64_t each : inspector.section_pointers(image, "objc_selrefs"))
      ranges.push_back({each, 1});
    inspector.memory.prefetch(ranges);
    std::vector<std::string_view> names;
    for (const Memory::Range& each : ranges) {
      inspector.report.attempt("a selector that the code sends",
                               [&] { names.push_back(inspector.memory.string(each.address)); });
    }
    return names;
  }

  Audit& audit_;
  Inspector& inspector_;
  ClassFamilies families_;
  ProtocolTable protocols_{inspector_};
  HookCode code_{inspector_};
  std::unordered_set<std::string_view> settled_;  // Of the side being checked.
  std::optional<std::unordered_set<std::string_view>> protocol_selectors_;
  std::unordered_map<size_t, std::unordered_set<std::string_view>> sent_;
};

}  // namespace

void audit_contracts(Audit& audit, const std::vector<const Class*>& classes) {
  ContractAudit checks(audit, classes);
  size_t done = 0;
  for (const Class* cls : classes) {
    audit.inspector.report.step("checking protocols", done++, classes.size());
    audit.inspector.report.attempt(cls->name, [&] { checks.check(*cls); });
  }
}

}  // namespace objcscope
