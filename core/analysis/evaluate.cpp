#include "analysis/evaluate.h"

#include <algorithm>

#include "analysis/swift_names.h"

namespace objcscope {
namespace {

using Kind = Expression::Step::Kind;

constexpr uint32_t kMaxCallers = 64;

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorKind::bad_input, message); }

const Class& only_class(Inspector& inspector, const std::vector<const Class*>& found,
                        const ImageFilter* filter) {
  std::vector<const Class*> chosen = found;
  if (filter != nullptr)
    std::erase_if(chosen, [&](const Class* cls) { return !(*filter)(cls->image); });
  if (found.size() == 1 || chosen.size() == 1) return chosen.empty() ? *found[0] : *chosen[0];
  std::string message =
      std::to_string(found.size()) + " classes are named " + found[0]->name + ": ";
  for (const Class* cls : found) {
    message.append(cls == found[0] ? "" : ", ").append(hex(cls->address)).append(" in ");
    message += inspector.images.name(cls->image).value_or("no image");
    if (inspector.classes.is_found_by_name(*cls) == true)
      message += " (objc_getClass finds this one)";
  }
  refuse(message + "; give an address or an instance");
}

[[noreturn]] void unknown_name(Inspector& inspector, const std::string& name) {
  const std::string symbol = "OBJC_CLASS_$_" + mangle_swift(name).value_or(name);
  for (const uint64_t address : inspector.target.find_symbols(symbol, {})) {
    refuse_stub(inspector, address, name);
  }
  std::vector<std::string> owned;
  std::vector<std::string_view> candidates;
  for (const Class* cls : inspector.classes.all()) {
    if (auto demangled = demangle_swift(cls->name)) {
      owned.push_back(std::move(*demangled));
    } else {
      candidates.push_back(cls->name);
    }
  }
  const auto frame = inspector.target.selected_frame();
  if (frame) {
    for (const Variable& variable : inspector.stacks.variables(*frame))
      owned.push_back(variable.name);
  }
  candidates.insert(candidates.end(), owned.begin(), owned.end());
  refuse(std::string(frame ? "no class or variable" : "no class") + " is named '" + name + "'" +
         suggestion(nearest(name, candidates), "`objc classes` lists the classes"));
}

class Evaluator {
 public:
  Evaluator(Inspector& inspector, bool search_callers)
      : inspector_(inspector),
        frame_(inspector.target.selected_frame()),
        callers_(search_callers) {}

  uint64_t value(const Expression& expression) {
    Place place = base(expression);
    for (const Expression::Step& step : expression.steps) place = apply(place, step);
    return require_value(place, expression.text);
  }

  Send send(const Expression& expression) {
    const Expression& receiver = *expression.receiver;
    if (receiver.base == Expression::Base::name && receiver.name == "super" &&
        receiver.steps.empty()) {
      return super_send(expression.name);
    }
    return {identify(inspector_, value(receiver)), expression.name};
  }

  bool is_variable(const std::string& name) { return variable(name).has_value(); }

 private:
  struct Place {
    std::optional<uint64_t> value;
    std::optional<uint64_t> address;
    std::vector<std::string> path;  // For the debugger, while it is a C variable or part of one.
    FrameId frame;
    bool is_pointer = true;
  };

  static uint64_t require_value(const Place& place, const std::string& text) {
    if (place.value) return *place.value;
    refuse("'" + text +
           "' has no value here: it is optimised out, unreadable or not a pointer; "
           "give a register or an address");
  }

  std::optional<Place> member_of(FrameId frame, std::vector<std::string> path) {
    const auto found = inspector_.target.variable(frame, path);
    if (!found) return {};
    return {
        {found->value, found->address, std::move(path), frame, found->kind == ScalarKind::pointer}};
  }

  std::optional<Place> variable(const std::string& name) {
    if (!frame_) return {};
    const size_t end = callers_ ? inspector_.stacks.frames(frame_->thread).size() : 0;
    for (FrameId frame = *frame_; frame.index - frame_->index < kMaxCallers;) {
      // A method's `self` is known at its first instruction too, and without debug info.
      const auto self = name == "self" ? self_in(inspector_, frame) : std::nullopt;
      if (self) return {{self}};
      if (auto place = member_of(frame, {name})) return place;
      if (++frame.index >= end) break;
    }
    const auto self = name == "self" ? std::nullopt : variable("self");
    return self && self->value ? ivar(identify(inspector_, *self->value), name) : std::nullopt;
  }

  // Debug info has the offsets that the compiler saw; only the runtime knows where ivars slid to.
  std::optional<Place> ivar(const Receiver& object, const std::string& name) {
    if (object.kind != ReceiverKind::instance) return {};
    const std::vector<Ivar> ivars = all_ivars(inspector_, *object.cls);
    const auto found = std::find_if(ivars.rbegin(), ivars.rend(),
                                    [&](const Ivar& each) { return each.name == name; });
    if (found == ivars.rend()) return {};
    const uint64_t address = inspector_.strip(object.value) + found->offset;
    return {{read_bits(inspector_.memory, address, found->size), address}};
  }

  Place returned(const Send& send) {
    if (const auto result = predict_return(inspector_, send)) return {result->value.value};
    refuse("the result of '" + send.selector +
           "' cannot be known without running code, which "
           "objcscope never does; give a variable or an address");
  }

  Place base(const Expression& expression) {
    const std::string& name = expression.name;
    if (expression.base == Expression::Base::number) return {expression.number};
    if (expression.base == Expression::Base::send) return returned(send(expression));
    if (expression.base == Expression::Base::register_) {
      const FrameId frame = inspector_.stacks.selected();
      const bool argument = name.size() == 4 && name.starts_with("arg") && name[3] > '0';
      const auto value = argument
                             ? inspector_.stacks.argument(frame, static_cast<size_t>(name[3] - '1'))
                             : inspector_.target.read_register(frame, name);
      if (!value)
        refuse("$" + name +
               " is not a register that this frame keeps; select frame 0, or give an address");
      return {value};
    }
    if (auto place = variable(name)) return std::move(*place);
    const auto classes = inspector_.classes.named(name);
    if (classes.empty()) unknown_name(inspector_, name);
    return {only_class(inspector_, classes, nullptr).address};
  }

  Place apply(const Place& place, const Expression::Step& step) {
    if (step.kind == Kind::address_of) {
      if (!place.address) refuse("that has no address: it is not in memory here");
      return {place.address};
    }
    if (step.kind == Kind::dereference) {
      const uint64_t address = inspector_.strip(require_value(place, "*"));
      return {inspector_.memory.u64(address), address};
    }
    const bool named = step.kind != Kind::index && place.is_pointer && place.value;
    const Receiver object = named ? identify(inspector_, *place.value) : Receiver{};
    if (object.is_object() && step.kind == Kind::dot) return returned({object, step.member});
    if (auto found = ivar(object, step.member)) return std::move(*found);
    std::vector<std::string> path = place.path;
    path.push_back(step.member);
    if (auto found = path.size() > 1 ? member_of(place.frame, path) : std::nullopt)
      return std::move(*found);
    if (named && !object.is_object()) require_object(inspector_, *place.value);
    refuse((named ? object.name + " has no ivar '" : "there is no member '") + step.member +
           "'; `objc object` and `objc frame` show what there is");
  }

  Send super_send(const std::string& selector) {
    FrameId frame = inspector_.stacks.selected();
    for (const auto& frames = inspector_.stacks.frames(frame.thread); frame.index < frames.size();
         ++frame.index) {
      const auto method = MethodName::parse(frames[frame.index].function);
      if (!method) continue;
      const auto self = self_in(inspector_, frame);
      if (!self)
        refuse("self is not available in " + frames[frame.index].function +
               ", so neither is super");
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
  auto found = variable_wins ? std::vector<const Class*>() : inspector.classes.named_quickly(*name);
  if (found.empty()) {
    if (Evaluator(inspector, false).is_variable(expression.name)) return nullptr;
    found = inspector.classes.named(*name);
  }
  if (!found.empty()) return &only_class(inspector, found, filter);
  if (*name == expression.name || inspector.classes.named(expression.name).empty()) {
    unknown_name(inspector, *name);
  }
  return nullptr;  // A class's property: Foo.class.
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
  const Expression expression = parse_expression(text);
  if (const Class* cls = class_by_name(inspector, expression, true, nullptr)) return cls->address;
  return Evaluator(inspector, false).value(expression);
}

const Class& evaluate_class(Inspector& inspector, const std::string& text,
                            const ImageFilter* filter) {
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
