#include "analysis/classes/type_encoding.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <optional>

namespace objcscope {
namespace {

using Kind = Type::Kind;

constexpr int kMaxDepth = 16;
constexpr size_t kMaxFields = 32;

struct Scalar {
  char code;
  Kind kind;
  uint32_t size;
  std::string_view name;
};

// A 64-bit long is encoded as a long long, so `l` is always 32 bits.
constexpr auto kScalars = std::to_array<Scalar>({
    {'c', Kind::signed_integer, 1, "char"},
    {'s', Kind::signed_integer, 2, "short"},
    {'i', Kind::signed_integer, 4, "int"},
    {'l', Kind::signed_integer, 4, "int"},
    {'q', Kind::signed_integer, 8, "long"},
    {'C', Kind::unsigned_integer, 1, "unsigned char"},
    {'S', Kind::unsigned_integer, 2, "unsigned short"},
    {'I', Kind::unsigned_integer, 4, "unsigned int"},
    {'L', Kind::unsigned_integer, 4, "unsigned int"},
    {'Q', Kind::unsigned_integer, 8, "unsigned long"},
    {'B', Kind::unsigned_integer, 1, "BOOL"},
    {'f', Kind::floating, 4, "float"},
    {'d', Kind::floating, 8, "double"},
    {'D', Kind::unknown, 0, "long double"},
    {'v', Kind::void_, 0, "void"},
    {'*', Kind::pointer, 8, "char *"},
    {'#', Kind::class_, 8, "Class"},
    {':', Kind::selector, 8, "SEL"},
});

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  // One of a method's types, and the stack offset after it.
  Type argument() {
    Type parsed = type(0, false);
    take('-');
    number();
    return parsed;
  }

  // `among_names` is whether a quoted word that follows may be the next field's name.
  Type type(int depth, bool among_names) {
    constexpr std::string_view kQualifiers = "rnNoORVA";
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kQualifiers), rest_.size()));
    if (rest_.empty() || depth > kMaxDepth) return give_up();
    const char code = rest_.front();
    rest_.remove_prefix(1);
    const auto* scalar = std::ranges::find(kScalars, code, &Scalar::code);
    if (scalar != kScalars.end()) return {scalar->kind, std::string(scalar->name), scalar->size};
    switch (code) {
      case '@':
        return object(among_names);
      case '^':
        return {.kind = Kind::pointer, .size = 8, .members = {type(depth + 1, among_names)}};
      case 'b':
        return {.kind = Kind::bit_field, .count = number()};
      case '[': {
        Type array{.kind = Kind::array, .count = number(), .members = {type(depth + 1, false)}};
        return take(']') ? array : give_up();
      }
      case '{':
        return record(Kind::struct_, '}', depth);
      case '(':
        return record(Kind::union_, ')', depth);
      case '?':
        return {};
      default:
        return give_up();
    }
  }

 private:
  Type give_up() {
    rest_ = {};
    return {};
  }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string until(std::string_view stops) {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  std::string quoted() {
    if (!take('"')) return {};
    std::string word = until("\"");
    take('"');
    return word;
  }

  uint32_t number() {
    uint32_t value = 0;
    const char* first = std::to_address(rest_.begin());
    const char* end = std::from_chars(first, first + rest_.size(), value).ptr;
    rest_.remove_prefix(static_cast<size_t>(end - first));
    return value;
  }

  Type object(bool among_names) {
    if (take('?')) {
      // An extended encoding goes on with the block's own signature.
      for (int open = take('<') ? 1 : 0; open > 0 && !done(); rest_.remove_prefix(1))
        open += (rest_[0] == '<' ? 1 : 0) - (rest_[0] == '>' ? 1 : 0);
      return {.kind = Kind::block, .size = 8};
    }
    const std::string_view before = rest_;
    std::string name = quoted();
    if (among_names && rest_.find_first_of("\"})") != 0) {
      rest_ = before;  // A type follows the word, so it names the next field.
      name.clear();
    }
    return {Kind::object, std::move(name), 8};
  }

  Type record(Kind kind, char close, int depth) {
    Type record{kind, until(std::string{'=', close})};
    take('=');
    while (!take(close)) {
      if (rest_.empty()) return {};
      const bool named = rest_.starts_with('"');
      std::string field = quoted();
      record.members.push_back(type(depth + 1, named));
      record.members.back().field = std::move(field);
    }
    return record;
  }

  std::string_view rest_;
};

uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

// Lays a type out as the compiler would, if every bit-field were declared with `unit` bits.
class Placer {
 public:
  explicit Placer(uint64_t unit) : unit_(unit) {}

  bool place(const Type& type, const std::string& path) {
    if (type.kind == Kind::bit_field) return place_bits(type, path);
    const uint64_t boundary = alignment(type);
    end = round_up(end, boundary);
    if (!type.is_aggregate()) return add(type, path, uint64_t{type.size} * 8);
    if (type.kind == Kind::union_ || type.members.empty()) return false;
    const bool array = type.kind == Kind::array;
    for (size_t i = 0; i < (array ? type.count : type.members.size()); ++i) {
      const Type& member = type.members[array ? 0 : i];
      const std::string dot = path.empty() || member.field.empty() ? "" : ".";
      const std::string step = array ? "[" + std::to_string(i) + "]" : dot + member.field;
      if (++steps_ > kMaxFields * kMaxDepth || !place(member, path + step)) return false;
    }
    end = round_up(end, boundary);
    return true;
  }

  std::vector<Field> fields;
  uint64_t end = 0;  // In bits.

 private:
  uint64_t alignment(const Type& type) const {
    uint64_t bits = type.kind == Kind::bit_field ? unit_ : std::max(type.size, 1U) * uint64_t{8};
    for (const Type& member : type.members) {
      if (type.is_aggregate()) bits = std::max(bits, alignment(member));
    }
    return bits;
  }

  bool place_bits(const Type& type, const std::string& path) {
    if (type.count == 0 || end % unit_ + type.count > unit_) end = round_up(end, unit_);
    return type.count == 0 || (type.count <= unit_ && add(type, path, type.count));
  }

  bool add(const Type& type, const std::string& path, uint64_t bits) {
    fields.push_back({path, &type, end});
    end += bits;
    return bits > 0 && fields.size() <= kMaxFields;
  }

  uint64_t unit_;
  size_t steps_ = 0;
};

bool same_shape(const Type& a, const Type& b) {
  return a.kind == b.kind && a.size == b.size && a.count == b.count &&
         (a.kind == Kind::object || a.name == b.name) &&
         std::ranges::equal(a.members, b.members, same_shape);
}

}  // namespace

bool same_signature(std::string_view a, std::string_view b) {
  Parser first(a);
  Parser second(b);
  while (!first.done() && !second.done()) {
    if (!same_shape(first.argument(), second.argument())) return false;
  }
  return first.done() && second.done();
}

std::vector<Type> parse_signature(std::string_view encoding) {
  std::vector<Type> types;
  for (Parser parser(encoding); !parser.done();) types.push_back(parser.argument());
  return types;
}

std::string block_spelling(std::string_view encoding) {
  Parser parser(encoding);
  const std::string result = parser.argument().spelling();
  parser.argument();  // The block itself.
  std::string arguments;
  while (!parser.done())
    arguments.append(arguments.empty() ? "" : ", ").append(parser.argument().spelling());
  return result + (result.ends_with('*') ? "" : " ") + "(^)(" +
         (arguments.empty() ? "void" : arguments) + ")";
}

std::string declaration(const property_t& property) {
  constexpr std::array<std::pair<char, const char*>, 7> kWords{{{'N', "nonatomic"},
                                                                {'R', "readonly"},
                                                                {'C', "copy"},
                                                                {'&', "strong"},
                                                                {'W', "weak"},
                                                                {'G', "getter="},
                                                                {'S', "setter="}}};
  std::string words;
  for (const auto& [code, word] : kWords) {
    if (const auto value = property.attribute(code))
      words.append(words.empty() ? "(" : ", ").append(word).append(*value);
  }
  const std::string_view attributes = property.attributes;
  const Type type = Type::parse(attributes.substr(attributes.starts_with('T') ? 1 : 0));
  // The encoding does not record a block's signature.
  const std::string spelling = type.kind == Kind::block ? "id /* a block */" : type.spelling();
  return "@property" + words + (words.empty() ? " " : ") ") + spelling +
         (spelling.ends_with('*') ? "" : " ") + property.name;
}

Type Type::parse(std::string_view encoding) { return Parser(encoding).type(0, false); }

std::string Type::spelling() const {
  switch (kind) {
    case Kind::object:
      return name.empty() || name.starts_with('<') ? "id" + name : name + " *";
    case Kind::block:
      return "block";
    case Kind::bit_field:
      return "bit-field of " + std::to_string(count);
    case Kind::array:
      return members[0].spelling() + "[" + std::to_string(count) + "]";
    case Kind::pointer: {
      if (members.empty()) return name;
      const std::string target = members[0].kind == Kind::unknown ? "void" : members[0].spelling();
      return target + (target.ends_with('*') ? "*" : " *");
    }
    case Kind::struct_:
    case Kind::union_:
      return name != "?" ? name : kind == Kind::union_ ? "union" : "struct";
    default:
      return name.empty() ? "?" : name;
  }
}

std::vector<Field> fields_of(const Type& type, uint64_t size) {
  std::optional<std::vector<Field>> agreed;
  for (const uint64_t unit : {8, 16, 32, 64}) {
    Placer layout(unit);
    if (!layout.place(type, "") || layout.end != size * 8) continue;
    if (agreed && *agreed != layout.fields) return {};
    agreed = std::move(layout.fields);
  }
  return agreed.value_or(std::vector<Field>());
}

}  // namespace objcscope
