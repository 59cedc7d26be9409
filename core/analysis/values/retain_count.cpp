#include "analysis/values/retain_count.h"

#include "objc4/SideTable.h"

namespace objcscope {

RetainCount retain_count(Inspector& inspector, uint64_t object, const isa_t& isa) {
  isa_t::prove(inspector);
  SideTable::Refcount side;
  if (isa.has_sidetable_rc.value_or(true)) side = SideTable(inspector, object).refcount();
  const bool biased = !isa.nonpointer || inspector.layout.extra_rc_biased;
  RetainCount found{.deallocating = isa.deallocating.value_or(side.deallocating)};
  if (!side.pinned) found.count = (biased ? 1 : 0) + isa.extra_rc.value_or(0) + side.extra;
  return found;
}

std::optional<std::string> custom_retain(Inspector& inspector, const Chain& chain) {
  const Chain below_root{{chain.levels.begin(), chain.levels.end() - 1}};
  const Lookup retain = inspector.methods.lookup(below_root, "retain");
  if (retain.winner() == nullptr) return {};
  return retain.winner()->list->holder();
}

}  // namespace objcscope
