#include "analysis/sends/evaluate.h"

#include <algorithm>

#include "analysis/classes/swift_names.h"
#include "analysis/sends/forwarding.h"
#include "analysis/sends/subscripts.h"
#include "analysis/sends/typed_names.h"

namespace objcscope {
namespace {

using Kind = Expression::Step::Kind;

class Evaluator {
 public:
  Evaluator(Inspector& inspector, bool search_callers)
      : inspector_(inspector),
        frame_(inspector.target.selected_frame()),
        callers_(search_callers) {}

  uint64_t value(const Expression& expression, bool any_number = false) {
    return reference(expression, any_number).value;
  }

  Evaluated reference(const Expression& expression, bool any_number = false) {
    Place place = follow(expression);
    if (!any_number && place.stands_for) place = Place(*place.stands_for);
    if (any_number && place.may_be_address) place.other.clear();
    return {require_pointer(place, expression.text), place.nil_from};
  }

  Send send(const Expression& expression) {
    const Expression& receiver = *expression.receiver;
    if (receiver.base == Expression::Base::name && receiver.name == "super" &&
        receiver.steps.empty()) {
      return super_send(expression.name);
    }
    const Evaluated found = reference(receiver);
    return {.receiver = identify(inspector_, found.value, Scrutiny::full),
            .selector = expression.name,
            .found_in = caller_,
            .nil_from = found.nil_from};
  }

  bool is_variable(const std::string& name) {
    return (frame_ && in_scope(*frame_, name)) || global_with_symbol(inspector_, name);
  }

  bool starts_with_swift_global(const Expression& expression) {
    return swift_global(expression).has_value();
  }

 private:
  struct Place {
    std::optional<uint64_t> value;
    std::optional<uint64_t> address;
    std::vector<std::string> path;  // For the debugger, while it is a C variable or part of one.
    FrameId frame;
    std::string other;  // What it is, if it was not declared as a pointer: "a number".
    bool may_be_address = true;
    std::optional<NilReference> nil_from;
    std::vector<Part> members;  // Of a struct or a Swift value, by the steps that are left.
    bool has_words = false;     // It points at pointers, so that it takes an index.
    // What is meant where an object is needed: what `x+16` holds, or a closure's context.
    std::shared_ptr<const Place> stands_for;
  };

  Place follow(const Expression& expression) {
    Place place = base(expression);
    for (size_t i = std::exchange(name_steps_, 0); i < expression.steps.size(); ++i)
      place = apply(place, expression.steps[i]);
    return place;
  }

  Place place_of(const Value& value) {
    Place place{.value = value.raw.value};
    if (value.is_object()) return place;
    if (value.kind == ValueKind::integer || value.kind == ValueKind::floating) {
      place.other = "a number";
    } else if (value.kind == ValueKind::string ||
               (value.kind == ValueKind::unknown && value.symbol)) {
      place.other = "a Swift value";
    }
    place.may_be_address = value.kind == ValueKind::integer;
    return place;
  }

  // Those of `parts` that start with this step. Absent if there are none.
  std::optional<Place> within(const std::vector<Part>& parts, const std::string& step) {
    Place place{.other = "a struct or the like", .may_be_address = false};
    std::vector<Part> members;
    bool is_found = false;
    for (const Part& each : parts) {
      if (!each.step.starts_with(step)) continue;
      const std::string rest = each.step.substr(step.size());
      if (!rest.empty() && rest[0] != '.' && rest[0] != '[') continue;
      is_found = true;
      if (rest.empty()) {
        place = place_of(each.value);
      } else {
        members.push_back({rest, each.value});
      }
    }
    // A closure that is a part of a value is known only by its code and by what it has captured.
    if (place.value && members.size() == 1 && members[0].value.is_object())
      place.stands_for = std::make_shared<Place>(place_of(members[0].value));
    place.members = std::move(members);
    return is_found ? std::optional(std::move(place)) : std::nullopt;
  }

  uint64_t require_pointer(const Place& place, const std::string& text) {
    // People keep addresses in 64-bit integers too.
    const auto is_address = [&] {
      const ValueKind kind = describe(inspector_, place.value.value_or(0)).kind;
      return kind != ValueKind::nil && kind != ValueKind::integer && kind != ValueKind::unknown;
    };
    if (!place.other.empty() && !(place.may_be_address && is_address())) {
      refuse("'" + text + "' is " + place.other +
             ", not an object; `objc object` shows an ivar's value, and `objc frame` a local's");
    }
    if (place.value) return *place.value;
    refuse("'" + text +
           "' has no value here: it is optimised out or unreadable; give a register or an address");
  }

  std::optional<Place> member_of(FrameId frame, std::vector<std::string> path) {
    const auto found = inspector_.target.variable(frame, path);
    if (!found) return {};
    if (found->address) inspector_.check_variable(*found->address);
    Place place{found->value, found->address, std::move(path), frame};
    if (found->kind == ScalarKind::pointer || found->size == 0) return place;
    place.other = found->kind == ScalarKind::other ? "a struct, an array or the like" : "a number";
    place.may_be_address = found->size == 8 && found->kind != ScalarKind::floating;
    return place;
  }

  Place place_of(const Receiver& object, const IvarValue& ivar, std::optional<uint64_t> address) {
    Place place{.address = address};
    if (ivar.value) place.value = ivar.value->value;
    if (place.value == 0U && ivar.ownership)
      place.nil_from = NilReference::of(inspector_, object, ivar);
    const Type type = Type::parse(ivar.type);
    const bool integer =
        type.kind == Type::Kind::signed_integer || type.kind == Type::Kind::unsigned_integer;
    if (type.is_aggregate()) {
      place.other = type.kind == Type::Kind::array ? "an array" : "a struct";
    } else if (integer || type.kind == Type::Kind::floating || ivar.bits) {
      place.other = "a number";
    } else if (ivar.size != 8 && ivar.type.empty()) {
      place.other = "a Swift value of " + std::to_string(ivar.size) + " bytes";
    }
    // A Swift value of a class-bound protocol is the object and then its witness tables.
    place.may_be_address = ivar.size >= 8 && (integer || ivar.type.empty());
    place.has_words =
        ivar.type.starts_with("^@") || ivar.type.starts_with("^^") || ivar.type == "^v";
    add_members("", ivar, place.members);
    if (ivar.swift_class == 0 || !ivar.value_info) return place;
    // A weak reference's own word points at a side table, and an `Any` has more than the object.
    if (ivar.value_info->is_object() || ivar.value_info->kind == ValueKind::nil) {
      place.value = ivar.value_info->raw.value;
      place.other.clear();
    } else if (ivar.value_info->kind == ValueKind::code && ivar.size == 16 && address) {
      place.stands_for = std::make_shared<Place>(Place{inspector_.memory.u64(*address + 8)});
    }
    return place;
  }

  // As the compiler would take the name there: a local, then an ivar of self, then a global.
  std::optional<Place> in_scope(FrameId frame, const std::string& name) {
    // A method's `self` is known at its first instruction too, and without debug info.
    if (name == "self") {
      const auto self = self_in(inspector_, frame);
      return self ? Place{self, {}, {name}, frame} : member_of(frame, {name});
    }
    auto variable = member_of(frame, {name});
    if (variable && !(variable->address && inspector_.images.at(*variable->address)))
      return variable;
    const auto self = self_in(inspector_, frame);
    auto own = self ? ivar(identify(inspector_, *self), name) : std::nullopt;
    return own ? own : variable;
  }

  std::optional<Place> in_callers(const std::string& name) {
    if (!frame_ || !callers_) return {};
    std::unordered_set<uint64_t> tried;  // A recursion repeats one scope thousands of times.
    for (FrameId id{frame_->thread, frame_->index + 1};
         const Frame* each = inspector_.stacks.at(id); ++id.index) {
      if (!each->inlined && !tried.insert(each->pc).second) continue;
      if (auto place = in_scope(id, name)) {
        caller_ = id.index;
        return place;
      }
    }
    return {};
  }

  // Debug info has the offsets that the compiler saw; only the runtime knows where ivars slid to.
  std::optional<Place> ivar(const Receiver& object, const std::string& name) {
    if (object.kind != ReceiverKind::instance) return {};
    const std::vector<Ivar> ivars = all_ivars(inspector_, *object.cls);
    const auto found = std::find_if(ivars.rbegin(), ivars.rend(),
                                    [&](const Ivar& each) { return each.name == name; });
    if (found == ivars.rend()) return stored_property(object, name);
    return place_of(object, read_ivar(inspector_, object.value, *found),
                    inspector_.strip(object.value) + found->offset);
  }

  // A lazy or a wrapped property of Swift's is stored under another name.
  std::optional<Place> stored_property(const Receiver& object, const std::string& name) {
    for (const Ivar& each : all_ivars(inspector_, *object.cls)) {
      if (each.swift_class == 0 || !each.name.ends_with(name)) continue;
      const IvarValue read = read_ivar(inspector_, object.value, each);
      if (read.property == name)
        return place_of(object, read, inspector_.strip(object.value) + each.offset);
    }
    return {};
  }

  [[noreturn]] void no_member(const Receiver& object, const std::string& what,
                              const std::string& name, std::vector<std::string_view> candidates) {
    const std::vector<Ivar> ivars = all_ivars(inspector_, *object.cls);
    for (const Ivar& each : ivars) candidates.push_back(each.name);
    refuse(object.name + " has no " + what + " '" + name + "'" +
           suggestion(nearest(name, candidates), "`objc class` shows what it has"));
  }

  Place returned(const Send& send) {
    if (const auto result = predict_return(inspector_, send)) {
      return result->ivar_info ? place_of(send.receiver, *result->ivar_info, {})
                               : Place{.value = result->value.value, .nil_from = send.nil_from};
    }
    const Receiver& object = send.receiver;
    if (!object.is_object()) require_object(inspector_, object.value);
    if (object.kind == ReceiverKind::zombie)
      refuse(hex(object.value) + " was a " + object.name + ", and has been freed");
    const Chain path = send.search_path(inspector_);
    const Lookup lookup = inspector_.methods.lookup(path, send.selector);
    if (lookup.winner() == nullptr && lookup.certain &&
        forwarders(inspector_, {object.cls, object.side}).empty()) {
      no_member(object, "property or method", send.selector, selectors_in(inspector_, path));
    }
    refuse("the result of '" + send.selector +
           "' cannot be known without running code, which "
           "objcscope never does; " +
           (object.kind == ReceiverKind::class_
                ? "if it returns a static, give " +
                      method_name(Side::class_, object.name, send.selector)
                : "give a variable or an address"));
  }

  Place dollar(const std::string& name) {
    const FrameId frame = inspector_.stacks.selected();
    const bool argument = name.size() == 4 && name.starts_with("arg") && name[3] > '0';
    const auto value = argument
                           ? inspector_.stacks.argument(frame, static_cast<size_t>(name[3] - '1'))
                           : inspector_.target.read_register(frame, name);
    if (value) return {value};
    if (auto own = member_of(frame, {"$" + name})) return std::move(*own);
    const bool result =
        name.find_first_not_of("0123456789", name.starts_with('R') ? 1 : 0) == std::string::npos;
    if (result)
      refuse("the debugger has no result $" + name + " that can be read; give the address itself");
    if (frame.index > 0 && (argument || inspector_.target.read_register({frame.thread, 0}, name)))
      refuse("$" + name +
             " is not a register that this frame keeps; select frame 0, or give an address");
    refuse("$" + name + " is neither a register nor a variable of the debugger's; give an address");
  }

  // Nothing says what type it has.
  Place global_at(uint64_t address) {
    inspector_.check_variable(address);
    const uint64_t word = inspector_.memory.u64(address);
    const bool points = word == 0 || identify(inspector_, word).is_object() ||
                        inspector_.memory.readable(inspector_.strip(word));
    return {.value = word,
            .address = address,
            .other = points ? "" : "a global that holds no address",
            .may_be_address = points};
  }

  // As in App.Store.shared.
  std::optional<Place> swift_global(const Expression& expression) {
    const auto& steps = expression.steps;
    if (steps.empty() || steps[0].kind != Kind::dot) return {};
    const std::vector<NamedGlobal> globals = pointing_globals(inspector_);
    std::string dotted = expression.name;
    for (size_t i = 0; i < steps.size() && steps[i].kind == Kind::dot; ++i) {
      dotted += "." + steps[i].member;
      const auto found = std::ranges::find(
          globals, dotted, [](const NamedGlobal& each) { return each.name.variable; });
      if (found == globals.end()) continue;
      name_steps_ = i + 1;
      return global_at(found->address);
    }
    return {};
  }

  Place base(const Expression& expression) {
    const std::string& name = expression.name;
    if (expression.base == Expression::Base::number)
      return {.value = expression.number, .has_words = true};
    if (expression.base == Expression::Base::send) return returned(send(expression));
    if (expression.base == Expression::Base::register_) return dollar(name);
    if (expression.base == Expression::Base::static_)
      return global_at(static_in(inspector_, expression.function, name));
    if (auto place = frame_ ? in_scope(*frame_, name) : std::nullopt) return std::move(*place);
    auto classes = inspector_.classes.named_quickly(name);
    if (classes.empty()) {
      if (auto place = in_callers(name)) return std::move(*place);
      if (const auto address = global_with_symbol(inspector_, name)) return global_at(*address);
      classes = inspector_.classes.named(name);
    }
    if (auto place = classes.empty() ? swift_global(expression) : std::nullopt)
      return std::move(*place);
    std::string dotted = name;
    for (size_t i = 0; classes.empty() && i < expression.steps.size(); ++i) {
      if (expression.steps[i].kind != Kind::dot) break;
      classes = inspector_.classes.named(dotted += "." + expression.steps[i].member);
      if (!classes.empty()) name_steps_ = i + 1;
    }
    if (classes.empty()) unknown_name(inspector_, name);
    return {only_class(inspector_, classes, nullptr).address};
  }

  // A literal is matched with how each key reads. Anything else may have a value too.
  Subscript subscript(const std::string& text) {
    constexpr int kMostNestedKeys = 8;
    Subscript key{text};
    if (std::string_view("@\".-").find(text[0]) != std::string_view::npos) return key;
    if (++nested_keys_ > kMostNestedKeys) refuse("those subscripts are nested too deeply");
    try {
      const Place place = follow(parse_expression(text));
      key.value = place.value;
    } catch (const Error& error) {
      // A key that is printed as &name may be a static that the debugger does not know here.
      if (error.kind != ErrorKind::bad_input || text[0] != '&') throw;
    }
    --nested_keys_;
    return key;
  }

  [[noreturn]] void no_association(uint64_t object, const std::string& key, bool or_entry) {
    refuse("the " + require_object(inspector_, object).name + " at " + hex(object) +
           (or_entry ? " is no array or dictionary that can be read, and" : "") +
           " has no association with the key " + key + "; `objc object` shows what it has");
  }

  Place indexed(const Place& place, const std::string& text) {
    const Subscript key = subscript(text);
    const std::string index = key.value ? std::to_string(*key.value) : text;
    if (auto member = within(place.members, "[" + index + "]")) return std::move(*member);
    const bool is_pointer = place.value && place.other.empty();
    const Receiver object = is_pointer ? identify(inspector_, *place.value) : Receiver{};
    if (object.is_freed())
      refuse(hex(object.value) + " was a " + object.name + ", and has been freed");
    const bool is_object = object.is_object();
    if (const auto entry = is_pointer ? entry_at(inspector_, *place.value, key) : std::nullopt)
      return within(*entry, "").value_or(Place{});
    if (const auto held = is_object ? association_at(inspector_, *place.value, key) : std::nullopt)
      return place_of(*held);
    std::vector<std::string> path = place.path;
    path.push_back(index);
    auto element = path.size() > 1 && key.value ? member_of(place.frame, path) : std::nullopt;
    // A pointer to classes passes for an object, but an object's own elements are structs.
    if (element && (!is_object || element->other.empty())) return std::move(*element);
    if (object.kind == ReceiverKind::class_ && key.value < Memory::kPageSize) {
      refuse(object.name + " is a class, and has no entry or association [" + text +
             "]; give the collection's address, or the path that `objc holders` prints");
    }
    if (is_object) no_association(*place.value, text, true);
    if (is_pointer && *place.value == 0) refuse("[" + text + "] is sought in nil");
    if (!is_pointer || !place.has_words || !key.value)
      refuse("there is no element [" + text +
             "]; `objc object` and `objc frame` show what there is");
    const uint64_t address = inspector_.strip(*place.value) + *key.value * 8;
    return {inspector_.memory.u64(address), address};
  }

  Place moved(const Place& place, uint64_t bytes) {
    // An array or a struct stands for its address.
    const bool is_inline =
        !place.other.empty() && !place.may_be_address && place.address && place.other != "a number";
    if (!is_inline && !place.value) require_pointer(place, "+");
    const uint64_t start = is_inline ? *place.address : *place.value;
    Place sum{.value = start + bytes, .has_words = true};
    if (is_inline || static_cast<int64_t>(bytes) <= 0) return sum;
    const std::vector<Part> parts = fields_in(inspector_, start);
    const auto whole = std::ranges::find(
        parts, bytes, [](const Part& each) { return uint64_t{each.offset.value_or(0)}; });
    const uint64_t address = inspector_.strip(start) + bytes;
    auto held = within(parts, "+" + std::to_string(bytes));
    if (!held && whole != parts.end()) held = place_of(whole->value);
    if (!held && identify(inspector_, start).kind == ReceiverKind::instance &&
        !identify(inspector_, address).is_object() && inspector_.memory.readable(address)) {
      held = Place{inspector_.memory.u64(address)};
    }
    if (held) sum.stands_for = std::make_shared<Place>(std::move(*held));
    return sum;
  }

  // A name that is no method's: a capture, or an ivar written with a dot.
  std::optional<Place> unsent(const Receiver& object, const Expression::Step& step) {
    if (!object.is_object()) return within(fields_in(inspector_, object.value), "." + step.member);
    if (step.kind == Kind::dot) {
      const Chain chain = inspector_.classes.chain(*object.cls, object.side);
      if (inspector_.methods.lookup(chain, step.member).winner() != nullptr) return {};
    }
    if (object.kind == ReceiverKind::instance) {
      return is_block(object) ? within(fields_in(inspector_, object.value), "->" + step.member)
                              : ivar(object, step.member);
    }
    const auto is_it = [&](const Ivar& each) { return each.name == step.member; };
    if (object.kind != ReceiverKind::class_ ||
        std::ranges::none_of(all_ivars(inspector_, *object.cls), is_it)) {
      return {};
    }
    return ivar(identify(inspector_, sole_instance(inspector_, *object.cls, step.member)),
                step.member);
  }

  Place apply(const Place& place, const Expression::Step& step) {
    if (step.kind == Kind::offset) return moved(place, step.bytes);
    if (step.kind == Kind::address_of) {
      if (!place.address) refuse("that has no address: it is not in memory here");
      return {place.address};
    }
    if (step.kind == Kind::dereference) {
      const uint64_t address = inspector_.strip(require_pointer(place, "*"));
      return {inspector_.memory.u64(address), address};
    }
    if (step.kind != Kind::index && step.kind != Kind::association) {
      if (auto member = within(place.members, "." + step.member)) return std::move(*member);
    }
    if (place.stands_for) return apply(*place.stands_for, step);
    if (step.kind == Kind::index) return indexed(place, step.member);
    if (step.kind == Kind::association) {
      const uint64_t holder = require_pointer(place, "the association's holder");
      const auto held = association_at(inspector_, holder, subscript(step.member));
      if (!held) no_association(holder, step.member, false);
      return place_of(*held);
    }
    const bool named = place.other.empty() && place.value;
    const Receiver object = named ? identify(inspector_, *place.value) : Receiver{};
    // A stored property of a Swift class is an ivar of its own name, and seldom has a getter.
    const bool swift = object.is_object() && object.cls->data && object.cls->data->is_swift;
    auto stored = step.kind == Kind::arrow || swift ? ivar(object, step.member) : std::nullopt;
    if (!stored && named) stored = unsent(object, step);
    if (stored) return std::move(*stored);
    if (object.is_object() && step.kind == Kind::dot) return returned({object, step.member});
    if (named && *place.value == 0 && step.kind == Kind::dot)
      return {.value = 0, .nil_from = place.nil_from};
    std::vector<std::string> path = place.path;
    path.push_back(step.member);
    if (auto found = path.size() > 1 ? member_of(place.frame, path) : std::nullopt)
      return std::move(*found);
    if (named) no_member(require_object(inspector_, *place.value), "ivar", step.member, {});
    if (place.path.empty() && !place.other.empty()) {
      refuse("'" + step.member + "' is sought in a value that is " + place.other +
             ", not in an object; `objc object` shows an ivar's fields");
    }
    refuse("there is no member '" + step.member +
           "'; `objc object` and `objc frame` show what there is");
  }

  Send super_send(const std::string& selector) {
    FrameId frame = inspector_.stacks.selected();
    for (; const Frame* each = inspector_.stacks.at(frame); ++frame.index) {
      const auto method = MethodName::parse(each->function);
      if (!method) continue;
      const auto self = self_in(inspector_, frame);
      if (!self) refuse("self is not available in " + each->function + ", so neither is super");
      const Receiver receiver = identify(inspector_, *self);
      if (!receiver.is_object()) return {receiver, selector};
      for (const Level& level : inspector_.classes.chain(*receiver.cls, receiver.side).levels) {
        if (level.cls->name == method->cls && level.side == method->side)
          return {receiver, selector, level};
      }
      refuse("self is no " + std::string(method->cls) + " here, so what super means is unknown");
    }
    refuse("super means something only in a method; select a method's frame");
  }

  Inspector& inspector_;
  std::optional<FrameId> frame_;
  bool callers_;
  std::optional<uint32_t> caller_;
  size_t name_steps_ = 0;  // Those that `base` took for a class's name, as in App.Screen.model.
  int nested_keys_ = 0;
};

// "Foo" or "Module.Foo", if the expression is no more than that.
std::optional<std::string> dotted_name(const Expression& expression) {
  if (expression.base != Expression::Base::name) return {};
  std::string name = expression.name;
  for (const Expression::Step& step : expression.steps) {
    if (step.kind != Kind::dot) return {};
    name += "." + step.member;
  }
  return name;
}

const Class* class_by_name(Inspector& inspector, const Expression& expression, bool variable_wins,
                           const ImageFilter* filter) {
  const auto name = dotted_name(expression);
  if (!name) return nullptr;
  auto found = variable_wins || *name == "self" ? std::vector<const Class*>()
                                                : inspector.classes.named_quickly(*name);
  if (found.empty()) {
    if (Evaluator(inspector, false).is_variable(expression.name)) return nullptr;
    found = inspector.classes.named(*name);
  }
  if (!found.empty()) return &only_class(inspector, found, filter);
  // A class's property, as in Foo.class, or its ivar, as in App.Screen.model.
  for (size_t dot = name->find('.'); dot != std::string::npos; dot = name->find('.', dot + 1)) {
    if (!inspector.classes.named(name->substr(0, dot)).empty()) return nullptr;
  }
  if (Evaluator(inspector, false).starts_with_swift_global(expression)) return nullptr;
  unknown_name(inspector, *name);
}

uint64_t evaluate(Inspector& inspector, const std::string& text, bool any_number) {
  if (is_generic_name(text)) return evaluate_class(inspector, text).address;
  const Expression expression = parse_expression(text);
  if (const Class* cls = class_by_name(inspector, expression, true, nullptr)) return cls->address;
  return Evaluator(inspector, false).value(expression, any_number);
}

}  // namespace

std::optional<uint64_t> self_in(Inspector& inspector, FrameId frame) {
  // Until the prologue has run, the variable's slot holds something else.
  const auto frames =
      frame.index == 0 ? inspector.target.frames(frame.thread, 1) : std::vector<Frame>();
  if (!frames.empty() && !frames[0].inlined && MethodName::parse(frames[0].function)) {
    const auto function = inspector.target.symbol_at(frames[0].pc);
    if (function && function->address == frames[0].pc) return inspector.stacks.argument(frame, 0);
  }
  const auto self = inspector.target.variable(frame, {"self"});
  return self ? self->value : std::nullopt;
}

uint64_t evaluate_object(Inspector& inspector, const std::string& text) {
  return evaluate(inspector, text, false);
}

Evaluated evaluate_reference(Inspector& inspector, const std::string& text) {
  return Evaluator(inspector, false).reference(parse_expression(text));
}

uint64_t evaluate_word(Inspector& inspector, const std::string& text) {
  return evaluate(inspector, text, true);
}

const Class& evaluate_class(Inspector& inspector, const std::string& text,
                            const ImageFilter* filter) {
  if (is_generic_name(text)) {
    const auto found = inspector.classes.named(text);
    if (found.empty()) unknown_name(inspector, text);
    return only_class(inspector, found, filter);
  }
  const Expression expression = parse_expression(text);
  if (const Class* cls = class_by_name(inspector, expression, false, filter)) return *cls;
  const uint64_t value = Evaluator(inspector, false).value(expression);
  const Class* cls = inspector.classes.as_class(inspector.strip(value));
  if (cls != nullptr && cls->is_meta()) cls = inspector.classes.nonmeta(*cls);
  return cls != nullptr ? *cls : *require_object(inspector, value).cls;
}

Send evaluate_send(Inspector& inspector, const Expression& send) {
  return Evaluator(inspector, true).send(send);
}

}  // namespace objcscope
