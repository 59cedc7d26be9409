#include "macho/file_target.h"

#include <algorithm>

#include "macho/linker.h"

namespace objcscope::macho {
namespace {

std::vector<Slice> slices_of(const FileData& file) {
  return in_file(file.path(), [&] { return list_slices(file.bytes()); });
}

Slice slice_of(const FileData& file, const std::optional<std::string>& cpu) {
  return in_file(file.path(), [&] { return choose_slice(list_slices(file.bytes()), cpu); });
}

}  // namespace

FileTarget::FileTarget(const std::vector<std::string>& paths,
                       const std::optional<std::string>& arch) {
  load(find_binaries(paths, notes_), arch);
}

FileTarget FileTarget::from_memory(const std::vector<FileData>& files,
                                   const std::optional<std::string>& arch) {
  std::vector<Input> inputs;
  inputs.reserve(files.size());
  for (const FileData& file : files) inputs.push_back({file});
  FileTarget target;
  target.load(inputs, arch);
  return target;
}

void FileTarget::load(const std::vector<Input>& inputs, const std::optional<std::string>& arch) {
  if (inputs.empty()) throw Error(ErrorKind::bad_input, "no file was given; name one with --file");
  const std::string cpu = arch ? canonical_cpu(*arch) : default_cpu(inputs);
  for (const Input& input : inputs) open(input, cpu);
  images_ = in_load_order(std::move(images_));
  place_images(images_);
  stand_ins_ = bind_images(images_);
}

// A thin file leaves no choice, so it decides for the fat ones.
std::string FileTarget::default_cpu(const std::vector<Input>& inputs) {
  const auto thin = std::find_if(inputs.begin(), inputs.end(), [](const Input& input) {
    return !input.embedded && slices_of(input.file).size() == 1;
  });
  const FileData& file = thin != inputs.end() ? thin->file : inputs.front().file;
  std::string cpu = slice_of(file, {}).cpu;
  if (thin == inputs.end()) {
    notes_.push_back(about_file(file.path(), "using " + cpu + " of " + cpu_list(slices_of(file)) +
                                                 "; choose another with --arch"));
  }
  return cpu;
}

void FileTarget::open(const Input& input, const std::string& cpu) {
  bool has_slice = false;
  try {
    const Slice slice = slice_of(input.file, cpu);
    has_slice = true;
    std::unique_ptr<LoadedImage> image = LoadedImage::open(input.file, slice);
    image->check_fixups();
    images_.push_back(std::move(image));
    if (slice.cpu != cpu) {
      notes_.push_back(about_file(input.file.path(), "using " + slice.cpu + " for " + cpu));
    }
  } catch (const Error& error) {
    // Apps embed files that dyld would never load, such as static frameworks. One that it would
    // load but that cannot be read would make the answers wrong, so that stays an error.
    const bool never_loaded =
        has_slice ? error.kind == ErrorKind::bad_input : error.kind != ErrorKind::corrupt;
    if (!input.embedded || !never_loaded) throw;
    const std::string message = error.what();
    notes_.push_back("left out " + message.substr(0, message.rfind(';')));
  }
}

size_t FileTarget::read(uint64_t address, std::span<uint8_t> out) {
  const std::optional<size_t> image = image_at(address);
  return image ? images_[*image]->read(address, out) : 0;
}

Arch FileTarget::arch() {
  return images_.front()->commands().header.cputype == kCpuArm64 ? Arch::arm64 : Arch::x86_64;
}

std::vector<Image> FileTarget::images() {
  std::vector<Image> list;
  list.reserve(images_.size());
  for (const auto& image : images_) {
    const FileData& file = image->file();
    list.push_back({file.path(), file.on_disk() ? file.path() : "", image->header()});
  }
  return list;
}

std::vector<Section> FileTarget::sections(size_t image) {
  std::vector<Section> list = images_.at(image)->commands().sections;
  for (Section& section : list) section.address += images_[image]->slide();
  return list;
}

std::optional<size_t> FileTarget::image_at(uint64_t address) {
  const auto after = std::partition_point(
      images_.begin(), images_.end(), [&](const auto& each) { return each->header() <= address; });
  if (after == images_.begin()) return {};
  const LoadedImage& image = **std::prev(after);
  if (!image.binary().contains(address - image.header())) return {};
  return static_cast<size_t>(after - images_.begin()) - 1;
}

std::vector<uint64_t> FileTarget::find_symbols(const std::string& name,
                                               std::optional<size_t> image) {
  if (image) return images_.at(*image)->find_symbols(name);
  std::vector<uint64_t> addresses;
  for (const auto& each : images_) {
    const std::vector<uint64_t> found = each->find_symbols(name);
    addresses.insert(addresses.end(), found.begin(), found.end());
  }
  if (const std::optional<uint64_t> stand_in = stand_ins_.find(name)) {
    addresses.push_back(*stand_in);
  }
  return addresses;
}

std::optional<Symbol> FileTarget::symbol_at(uint64_t address) {
  const std::optional<size_t> image = image_at(address);
  return image ? images_[*image]->symbol_at(address) : stand_ins_.covering(address);
}

}  // namespace objcscope::macho
