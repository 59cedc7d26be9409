#include "query/object.h"

#include "analysis/evaluate.h"
#include "objc4/SideTable.h"

namespace objcscope {
namespace {

void count_references(Inspector& inspector, ObjectResult& result) {
  const isa_t& isa = *result.isa;
  result.deallocating = isa.deallocating == true;  // This much is known if the table is not.
  SideTable::Refcount side;
  if (isa.has_sidetable_rc.value_or(true))
    side = SideTable(inspector, result.address.value).refcount();
  result.deallocating = isa.deallocating.value_or(side.deallocating);
  result.immortal = side.pinned;
  const bool biased = !isa.nonpointer || inspector.layout.extra_rc_biased;
  if (!side.pinned) result.retain_count = (biased ? 1 : 0) + isa.extra_rc.value_or(0) + side.extra;
}

std::optional<std::string> variable_at(Inspector& inspector, uint64_t address) {
  if (inspector.images.at(address)) return inspector.symbol_name(address);
  const auto frame = inspector.stacks.owner(address);
  for (uint32_t index = frame ? frame->first : 1; frame && index <= frame->index; ++index) {
    for (const Variable& variable : inspector.stacks.variables({frame->thread, index})) {
      if (variable.address == address) return variable.name;
    }
  }
  return {};
}

std::vector<WeakReferrer> weak_referrers(Inspector& inspector, const ObjectResult& object) {
  std::vector<WeakReferrer> referrers;
  if (!object.isa || object.isa->weakly_referenced == false) return referrers;
  for (const uint64_t address : SideTable(inspector, object.address.value).weak_referrers()) {
    inspector.report.step("naming weak references", referrers.size(), 0);
    referrers.push_back({address, variable_at(inspector, address)});
  }
  return referrers;
}

std::vector<DeallocStep> dealloc_steps(Inspector& inspector, const Chain& chain,
                                       const ObjectResult& object) {
  std::vector<DeallocStep> steps;
  // Each class's method runs in turn, most derived first: -dealloc by calling super.
  for (const DeallocAction action : {DeallocAction::dealloc, DeallocAction::cxx_destruct}) {
    const bool destruct = action == DeallocAction::cxx_destruct;
    for (const Level& level : chain.levels) {
      const Lookup own =
          inspector.methods.find(*level.cls, level.side, destruct ? ".cxx_destruct" : "dealloc");
      if (own.winner() == nullptr) continue;
      steps.push_back({action, own.winner()->list->owner});
      for (auto ivar = object.ivars.rbegin(); destruct && ivar != object.ivars.rend(); ++ivar) {
        const bool managed =
            ivar->ownership == Ownership::strong || ivar->ownership == Ownership::weak;
        if (managed && ivar->owner == level.cls->name) steps.back().ivars.push_back(ivar->name);
      }
    }
  }
  if (!object.associations || !object.associations->empty())
    steps.push_back({DeallocAction::remove_associations});
  if (!object.weak_referrers || !object.weak_referrers->empty())
    steps.push_back({DeallocAction::clear_weak_references});
  steps.push_back({DeallocAction::free});
  return steps;
}

}  // namespace

ObjectResult query_object(Inspector& inspector, const std::string& subject) {
  const Receiver object = require_object(inspector, evaluate_object(inspector, subject));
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

  for (const Ivar& ivar : all_ivars(inspector, *object.cls))
    result.ivars.push_back(read_ivar(inspector, object.value, ivar));
  if (result.immortal) return result;
  const Lookup retain = inspector.methods.lookup(chain, "retain");
  if (retain.winner() != nullptr && retain.winner()->list->cls != chain.levels.back().cls) {
    result.custom_retain = retain.winner()->list->owner;
  }
  // Blocks, Core Foundation and Swift count in the object itself, where the isa says nothing.
  const bool counted_elsewhere =
      is_block(object) ||
      (result.custom_retain && (!result.isa->nonpointer || object.cls->data->is_swift));
  if (!counted_elsewhere)
    inspector.report.attempt("the retain count", [&] { count_references(inspector, result); });
  result.dealloc = dealloc_steps(inspector, chain, result);
  return result;
}

}  // namespace objcscope
