#include "query/object.h"

#include "analysis/lookup/implementation.h"
#include "analysis/sends/evaluate.h"
#include "analysis/values/retain_count.h"
#include "libclosure/Block_layout.h"
#include "objc4/SideTable.h"
#include "swift/Metadata.h"
#include "swift/RefCounts.h"

namespace objcscope {
namespace {

void count_references(Inspector& inspector, ObjectResult& result) {
  const isa_t& isa = *result.isa;
  result.deallocating = isa.deallocating == true;  // This much is known if the table is not.
  const RetainCount found = retain_count(inspector, result.address.value, isa);
  result.deallocating = found.deallocating;
  result.immortal = !found.count;
  result.retain_count = found.count;
}

bool is_counted_by_swift(Inspector& inspector, const Class& cls) {
  const auto metadata = swift::ClassMetadata::read(inspector, *cls.data);
  return metadata && metadata->uses_swift_refcounting();
}

void count_swift_references(Inspector& inspector, ObjectResult& result) {
  const auto counts = swift::RefCounts::read(inspector, inspector.strip(result.address.value));
  if (counts.side_table != 0) result.swift_side_table = counts.side_table;
  result.immortal = counts.immortal;
  if (counts.immortal) return;
  result.deallocating = counts.deiniting;
  result.retain_count = counts.strong;
  result.unowned_count = counts.unowned;
  result.weak_count = counts.weak;
}

WeakReferrer referrer_at(Inspector& inspector, uint64_t address) {
  const Area area = inspector.space.area(address);
  if (area == Area::image) return {address, inspector.symbol_name(address)};
  if (area == Area::stack) return {address, inspector.space.stack_place(address)->variable};
  const auto field = field_at(inspector, address);
  // A strong ivar there shows that the object found is not the one that holds this reference.
  if (!field || field->ownership == Ownership::strong) return {address};
  return {address, field->ivar, field->object};
}

std::vector<WeakReferrer> weak_referrers(Inspector& inspector, const ObjectResult& object) {
  std::vector<WeakReferrer> referrers;
  if (object.isa) isa_t::prove(inspector);
  if (!object.isa || object.isa->weakly_referenced == false) return referrers;
  for (const uint64_t address : SideTable(inspector, object.address.value).weak_referrers()) {
    inspector.report.step("naming weak references", referrers.size(), 0);
    referrers.push_back(referrer_at(inspector, address));
  }
  return referrers;
}

// Swift calls no -dealloc, and its root class is written in Objective-C.
std::vector<DeallocStep> deinit_steps(const Chain& chain) {
  std::vector<DeallocStep> steps;
  for (const Level& level : chain.levels) {
    if (level.cls->data && level.cls->data->is_swift && !level.cls->data->is_made_at_run_time())
      steps.push_back({DeallocAction::deinit, level.cls->name});
  }
  return steps;
}

// The runtime does not search such a class. To do so could take the name of every method that the
// system adds to NSObject.
bool is_root_without_destructor(const Class& cls) {
  constexpr uint32_t kAsked = class_ro_t::RO_ROOT | class_ro_t::RO_HAS_CXX_STRUCTORS;
  return cls.data && (cls.data->ro.flags & kAsked) == class_ro_t::RO_ROOT;
}

std::vector<DeallocStep> dealloc_steps(Inspector& inspector, const Chain& chain,
                                       const ObjectResult& object) {
  std::vector<DeallocStep> steps;
  // Each class's method runs in turn, most derived first: -dealloc by calling super.
  for (const DeallocAction action : {DeallocAction::dealloc, DeallocAction::cxx_destruct}) {
    const bool destruct = action == DeallocAction::cxx_destruct;
    for (const Level& level : chain.levels) {
      if (destruct && is_root_without_destructor(*level.cls)) continue;
      const Lookup own =
          inspector.methods.find(*level.cls, level.side, destruct ? ".cxx_destruct" : "dealloc");
      if (own.winner() == nullptr) continue;
      steps.push_back({action, own.winner()->list->holder()});
      const Code code = code_of(inspector, *own.winner());
      if (code.replaced == true || own.winner()->list->kind == OwnerKind::runtime)
        steps.back().runs = code.holds ? code.holds : code.symbol.value_or(hex(code.imp.value));
      for (auto ivar = object.ivars.rbegin(); destruct && ivar != object.ivars.rend(); ++ivar) {
        const bool managed =
            ivar->ownership == Ownership::strong || ivar->ownership == Ownership::weak;
        if (managed && ivar->owner == level.cls->name) steps.back().ivars.push_back(ivar->name);
      }
    }
  }
  return steps;
}

void add_last_steps(ObjectResult& object) {
  std::vector<DeallocStep>& steps = object.dealloc;
  if (!object.associations || !object.associations->empty())
    steps.push_back({DeallocAction::remove_associations});
  if (!object.weak_referrers || !object.weak_referrers->empty())
    steps.push_back({DeallocAction::clear_weak_references});
  steps.push_back({DeallocAction::free});
}

std::optional<ObjectResult> describe_swift_object(Inspector& inspector, uint64_t value) {
  if (identify(inspector, value).problem != ReceiverProblem::isa_not_a_class) return {};
  auto opened = open_swift_object(inspector, inspector.strip(value));
  if (!opened) return {};
  ObjectResult result{value, opened->name, ReceiverKind::instance,
                      Value{ValueKind::object, value, opened->name}};
  result.ivars = std::move(opened->fields);
  result.collection = std::move(opened->collection);
  result.associations.emplace();
  result.weak_referrers.emplace();
  inspector.report.attempt("the reference counts",
                           [&] { count_swift_references(inspector, result); });
  if (!opened->is_whole) {
    inspector.report.warn(ErrorKind::unsupported,
                          "Swift's metadata does not describe all that it holds", value);
  }
  return result;
}

ObjectResult inspect_object(Inspector& inspector, uint64_t value) {
  if (auto classless = describe_swift_object(inspector, value)) return std::move(*classless);
  const Receiver object = require_object(inspector, value);
  if (object.cls->is_unbuilt) {
    throw Error(ErrorKind::bad_input,
                "Swift has not built that class yet, so it is no object; `objc class` shows it");
  }
  ObjectResult result{object.value, object.name, object.kind,
                      describe(inspector, object.value, Expect::object)};
  const Chain chain = inspector.classes.chain(*object.cls, Side::instance);
  for (const Level& level : chain.levels) result.chain.push_back(summarize(inspector, *level.cls));
  if (object.kind == ReceiverKind::zombie) result.class_ = object.cls->name;

  const uint64_t address = inspector.strip(object.value);
  if (object.kind == ReceiverKind::tagged) {
    const TaggedPointer tagged = inspector.tagged().decode(object.value);
    result.tag = {tagged.tag, tagged.payload};
  } else {
    result.isa = isa_t::decode(inspector.layout, inspector.memory.u64(address));
    if (!result.isa->magic_matches) {
      inspector.report.warn(
          ErrorKind::caution,
          "the isa at " + hex(address) +
              " leads to a class, but its other bits are wrong: this may be no object",
          address);
    }
  }
  inspector.report.attempt("associated objects", [&] {
    const auto map = associations_of(inspector, object.value);
    result.associations =
        map ? describe_associations(inspector, *map) : std::vector<AssociationInfo>();
  });
  inspector.report.attempt("weak references",
                           [&] { result.weak_referrers = weak_referrers(inspector, result); });
  if (object.kind == ReceiverKind::zombie) return result;
  result.immortal = object.kind != ReceiverKind::instance || inspector.images.at(address);
  if (object.kind != ReceiverKind::instance) return result;

  result.ivars = read_ivars(inspector, object.value, *object.cls);
  inspector.report.attempt("what it holds", [&] {
    result.collection = open_collection(inspector, object);
    if (is_block(object)) result.block = open_block(inspector, address);
  });
  if (!result.immortal) result.stack = inspector.space.stack_place(address);
  if (result.immortal || result.stack) return result;
  if (is_counted_by_swift(inspector, *object.cls)) {
    // The root declares the counts as an ivar.
    std::erase_if(result.ivars, [](const IvarValue& ivar) { return ivar.offset == 8; });
    inspector.report.attempt("the reference counts",
                             [&] { count_swift_references(inspector, result); });
    if (result.immortal) return result;
    result.dealloc = deinit_steps(chain);
    add_last_steps(result);
    return result;
  }
  if (result.block) {
    result.retain_count = Block_layout::read(inspector, address).refcount();
  } else {
    result.custom_retain = custom_retain(inspector, chain);
  }
  // Blocks and Core Foundation count in the object itself, where the isa says nothing.
  const bool counted_elsewhere =
      is_block(object) || (result.custom_retain && !result.isa->nonpointer);
  if (!counted_elsewhere)
    inspector.report.attempt("the retain count", [&] { count_references(inspector, result); });
  result.dealloc = dealloc_steps(inspector, chain, result);
  add_last_steps(result);
  return result;
}

}  // namespace

ObjectResult query_object(Inspector& inspector, const ObjectOperand& subject, uint32_t depth) {
  if (depth > kDeepestTree)
    throw Error(ErrorKind::bad_input, "the depth can be at most " + std::to_string(kDeepestTree));
  const uint64_t value = evaluate_object(inspector, subject);
  ObjectResult result = inspect_object(inspector, value);
  if (depth > 0) result.tree = open_tree(inspector, value, subject, depth);
  return result;
}

}  // namespace objcscope
