// Ranks the swizzles that audit_methods has found by what their chains do, and adds the harmful
// ones that changed no compiled method.
#include <algorithm>

#include "analysis/hooks/hooks.h"
#include "query/audit.h"

namespace objcscope {
namespace {

void attach_chain(Finding& finding, const HookChain& chain) {
  finding.chain = chain;
  finding.hooked_by.clear();
  for (const auto* links : {&chain.links, &chain.lost_hooks}) {
    for (const HookLink& link : *links) {
      if (link.role == LinkRole::hook && link.image &&
          std::ranges::count(finding.hooked_by, *link.image) == 0) {
        finding.hooked_by.push_back(*link.image);
      }
    }
  }
}

void rank_as_harmful(Finding& finding, const HookChain& chain) {
  finding.harm = chain.harm;
  finding.severity = chain.harm_is_doubtful ? Severity::medium : Severity::high;
  finding.confidence = chain.harm_is_doubtful ? Confidence::possible : Confidence::likely;
}

void add_for_harm(Audit& audit, const HookedMethod& hooked) {
  const HookChain& chain = hooked.chain;
  const MethodList& list = *hooked.entries[0].list;
  Finding finding{.kind = FindingKind::swizzled,
                  .class_ = chain.class_,
                  .side = chain.side,
                  .selector = chain.selector,
                  .owners = {list.owner},
                  .addresses = {hooked.receiver.cls->address},
                  .holds = chain.links[0].symbol,
                  .code_image = chain.links[0].image,
                  .harm_only = true};
  attach_chain(finding, chain);
  rank_as_harmful(finding, chain);
  Audit::Images images{list.image};
  for (const auto& image : hooked.images) {
    if (image) images.push_back(image);
  }
  if (std::ranges::any_of(images, [&](auto image) { return image && audit.concerns(image); }))
    audit.add(std::move(finding), images);
}

// An exchange also changes the hook's own entry, which a broken chain never gets to.
void attach_to_unreached_halves(Audit& audit, const HookChain& chain) {
  for (const HookLink& link : chain.links) {
    if (link.role != LinkRole::hook || !link.symbol) continue;
    const auto name = MethodName::parse(*link.symbol);
    if (!name) continue;
    for (const auto& [entry, index] : audit.swizzle_findings) {
      Finding& finding = audit.result.findings[index];
      if (finding.chain || finding.selector != name->selector || finding.class_ != name->cls ||
          finding.side != name->side) {
        continue;
      }
      attach_chain(finding, chain);
      finding.severity = Severity::low;
    }
  }
}

void rank(Audit& audit, const HookedMethod& hooked) {
  const HookChain& chain = hooked.chain;
  bool is_reported = false;
  for (const Method& entry : hooked.entries) {
    const auto known = audit.swizzle_findings.find(entry.entry->address);
    if (known == audit.swizzle_findings.end()) continue;
    Finding& finding = audit.result.findings[known->second];
    const bool is_head = finding.class_ == chain.class_ && finding.selector == chain.selector;
    if (finding.chain && !is_head) continue;
    if (!is_head && finding.selector == chain.selector) continue;  // It has a chain of its own.
    attach_chain(finding, chain);
    if (!is_head || chain.end == ChainEnd::original) finding.severity = Severity::low;
    if (is_head && chain.harm) rank_as_harmful(finding, chain);
    is_reported |= is_head;
  }
  if (chain.harm) attach_to_unreached_halves(audit, chain);
  if (chain.harm && !is_reported) add_for_harm(audit, hooked);
}

}  // namespace

void audit_swizzles(Audit& audit) {
  Hooks hooks(audit.inspector);
  const Hooks::Wanted wanted = [&](const Method& method) {
    return is_worth_following(audit, nullptr, method);
  };
  size_t done = 0;
  for (const Level& level : audit.may_be_hooked) {
    audit.inspector.report.step("following hooks", done++, audit.may_be_hooked.size());
    audit.inspector.report.attempt(level.cls->name, [&] {
      for (const HookedMethod& hooked : hooks.in(level, wanted)) rank(audit, hooked);
    });
  }
}

}  // namespace objcscope
