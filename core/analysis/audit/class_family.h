// What the checks of protocols and properties need to know of a class's relatives.
#pragma once

#include "analysis/audit/audit.h"
#include "analysis/classes/protocol_table.h"

namespace objcscope {

/// A class's own declarations, or those of one of its categories.
struct Declarations {
  const std::string* owner;
  std::optional<size_t> image;
  uint64_t protocols;
  uint64_t instance_properties;
  uint64_t class_properties;

  uint64_t properties(Side side) const {
    return side == Side::instance ? instance_properties : class_properties;
  }
};

/// Answers for an audit. It reads as little of the shared cache as it can.
class ClassFamilies {
 public:
  ClassFamilies(Audit& audit, const std::vector<const Class*>& classes);

  /// Whether the image is the app's, or else was asked about.
  bool is_near(std::optional<size_t> image) const;
  bool is_extended(const Class& cls) const { return categories_.contains(&cls); }
  /// The class's, and those of its categories in near images.
  const std::vector<Declarations>& declarations(const Class& cls);
  const std::vector<property_t>& properties(const Declarations& declarations, Side side);
  /// Those at every depth that were compiled into near images.
  const std::vector<const Class*>& descendants(const Class& cls);

  /// The class's own method, if that is in a list whose names cost nothing more to read.
  const Method* named_method(const Class& cls, Side side, std::string_view selector);
  /// Whether a category gives this method to some class that is in none of the files.
  bool is_added_to_an_unseen_class(Side side, std::string_view selector);
  /// The nearest method that `method` overrides on the same side.
  std::optional<Method> overridden(const Chain& chain, const Method& method);

 private:
  struct Index {
    std::unordered_map<std::string_view, Method> by_name;
    std::unordered_map<uint64_t, Method> unnamed;  // By selector.
  };
  const Index& index(const Class& cls, Side side);

  Audit& audit_;
  Inspector& inspector_;
  const std::vector<const Class*>& classes_;
  std::unordered_map<const Class*, std::vector<const Category*>> categories_;
  AddressMap<std::vector<Declarations>> declarations_;
  std::unordered_map<uint64_t, std::vector<property_t>> properties_;
  std::optional<std::unordered_map<const Class*, std::vector<const Class*>>> descendants_;
  std::array<std::unordered_map<const Class*, Index>, 2> indexes_;
};

}  // namespace objcscope
