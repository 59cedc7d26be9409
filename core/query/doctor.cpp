#include "query/doctor.h"

namespace objcscope {

DoctorResult query_doctor(Inspector& inspector) {
  if (!inspector.libobjc.image) {
    throw Error(ErrorKind::bad_input,
                "files hold no runtime to check; this needs a process or a core");
  }
  inspector.check_lock(Root::runtime_lock);
  const Layout& layout = inspector.layout;
  const auto& version = inspector.detection.source_version;
  DoctorResult result{
      .runtime = {
          .release = std::string(layout.release->tag),
          .source = inspector.detection.source,
          .source_version = version ? std::optional(format_version(*version)) : std::nullopt,
          .release_by_exports = std::string(release_from_symbols(inspector.libobjc).tag),
          .published = layout.published,
          .first_macos = std::string(layout.release->macos),
          .platform = layout.platform,
          .arch = layout.arch,
          .arm64e = layout.arm64e,
          .image = inspector.images[*inspector.libobjc.image].path,
          .isa = std::string(layout.isa.name),
          .isa_class_mask = layout.isa.class_mask,
          .class_data_mask = layout.class_data_mask,
          .address_mask = layout.address_mask,
          .images = inspector.images.size()}};
  for (const RootInfo& root : root_table()) {
    if (root.since != nullptr && !(layout.*root.since)) continue;
    RootStatus status{.name = std::string(root.name), .without = std::string(root.without)};
    if (const auto& found = inspector.find(root.root)) {
      status.found = true;
      status.address = found->address;
      status.source = found->source;
    }
    result.roots.push_back(std::move(status));
  }
  result.checks = check_layout(inspector);
  for (Check& check : result.checks) {
    if (check.ok == false && inspector.is_held(Root::runtime_lock)) {
      inspector.report.warn(ErrorKind::not_searched,
                            "the check of " + check.name +
                                " cannot be judged while the runtime is halfway through a change",
                            inspector.find(Root::runtime_lock)->address);
      check.ok.reset();
    }
    result.ok &= check.ok != false;
  }
  return result;
}

}  // namespace objcscope
