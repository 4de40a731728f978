#include "datasets/formats/pickle_vm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "kernels/error.hpp"

namespace hopgrad::pickle {
namespace {

// The names are those of Python's pickletools.
enum Opcode : unsigned char {
  kProto = 0x80,
  kStop = '.',
  kMark = '(',
  kNone = 'N',
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kBinString = 'T',
  kShortBinString = 'U',
  kEmptyTuple = ')',
  kTuple = 't',
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kEmptyList = ']',
  kAppend = 'a',
  kAppends = 'e',
  kEmptyDict = '}',
  kSetItem = 's',
  kSetItems = 'u',
  kGlobal = 'c',
  kReduce = 'R',
  kNewObj = 0x81,
  kBuild = 'b',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kBinGet = 'h',
  kLongBinGet = 'j',
};

// A graph's lists are the only objects that grow with the data.
constexpr std::size_t kMaxObjects = 10'000'000;
constexpr std::size_t kMaxArguments = 3;

[[noreturn]] void throw_malformed() {
  throw Error("the pickle is corrupt, or holds something unexpected");
}

}  // namespace

Document::Document(std::string_view bytes) : rest_(bytes) {
  if (!bytes.starts_with("\x80\x02")) throw Error("it is not a Python pickle of protocol 2");
  while (execute_opcode(read_unsigned(1))) {
  }
  if (stack_.size() != 1 || !rest_.empty()) throw_malformed();
}

const Object& Document::get_object(Value value, Kind kind) const {
  if (value.kind != kind) throw_malformed();
  return objects_[value.number];
}

std::int32_t Document::get_integer(Value value) {
  if (value.kind != Kind::integer) throw_malformed();
  return value.number;
}

bool Document::execute_opcode(unsigned char opcode) {
  const auto push_integer = [&](std::uint32_t bits) {
    stack_.push_back({Kind::integer, std::int32_t(bits)});
  };
  const auto push_bytes = [&](std::size_t width) {
    push(Kind::bytes, {read_bytes(read_unsigned(width)), {}, {}});
  };
  const auto push_tuple = [&](std::vector<Value> items) {
    push(Kind::tuple, {{}, std::move(items), {}});
  };
  const auto push_memoised = [&](std::uint32_t key) {
    if (!memo_.contains(key)) throw_malformed();
    stack_.push_back(memo_[key]);
  };
  // clang-format off
  switch (opcode) {
    case kStop: return false;
    case kProto: read_bytes(1); break;
    case kMark: marks_.push_back(stack_.size()); break;
    case kNone: stack_.emplace_back(); break;
    case kNewTrue: push_integer(1); break;
    case kNewFalse: push_integer(0); break;
    case kBinInt: push_integer(read_unsigned(4)); break;
    case kBinInt1: push_integer(read_unsigned(1)); break;
    case kBinInt2: push_integer(read_unsigned(2)); break;
    case kBinString: push_bytes(4); break;
    case kShortBinString: push_bytes(1); break;
    case kEmptyTuple: push_tuple({}); break;
    case kTuple: push_tuple(pop_to_mark()); break;
    case kTuple1: case kTuple2: case kTuple3: push_tuple(pop(opcode - kTuple1 + 1)); break;
    case kEmptyList: push(Kind::list, {}); break;
    case kAppend: extend_top(Kind::list, pop(1)); break;
    case kAppends: extend_top(Kind::list, pop_to_mark()); break;
    case kEmptyDict: push(Kind::dictionary, {}); break;
    case kSetItem: extend_top(Kind::dictionary, pop(2)); break;
    case kSetItems: extend_top(Kind::dictionary, pop_to_mark()); break;
    case kGlobal: push(Kind::global, {read_global(), {}, {}}); break;
    case kReduce: case kNewObj: record_call(); break;
    case kBuild: set_instance_state(); break;
    case kBinPut: memo_[read_unsigned(1)] = get_top(); break;
    case kLongBinPut: memo_[read_unsigned(4)] = get_top(); break;
    case kBinGet: push_memoised(read_unsigned(1)); break;
    case kLongBinGet: push_memoised(read_unsigned(4)); break;
    default: throw Error(fmt::format("it has the pickle opcode {:#04x}, which no Planetoid file uses", opcode));
  }
  // clang-format on
  return true;
}

std::string_view Document::read_bytes(std::size_t count) {
  if (count > rest_.size()) throw Error("the file is truncated");
  const std::string_view bytes = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return bytes;
}

std::uint32_t Document::read_unsigned(std::size_t width) {
  const std::string_view bytes = read_bytes(width);
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < width; ++i) {
    number |= std::uint32_t{std::uint8_t(bytes[i])} << (8 * i);
  }
  return number;
}

std::string_view Document::read_global() {
  constexpr std::array kAllowed = {kArrayConstructor, kArrayClass,      kDtypeClass,
                                   kSparseClass,      kDictionaryClass, kListClass};
  const std::string_view name = read_bytes(rest_.find('\n', rest_.find('\n') + 1));
  read_bytes(1);
  if (std::find(kAllowed.begin(), kAllowed.end(), name) != kAllowed.end()) return name;
  std::string dotted_name(name.substr(0, 80));
  std::replace(dotted_name.begin(), dotted_name.end(), '\n', '.');
  throw Error(fmt::format("it refers to {:?}, which no Planetoid file uses", dotted_name));
}

void Document::push(Kind kind, Object object) {
  if (objects_.size() == kMaxObjects) {
    throw Error(fmt::format("it holds more than the limit of {} objects", kMaxObjects));
  }
  stack_.push_back({kind, std::int32_t(objects_.size())});
  objects_.push_back(std::move(object));
}

Value Document::get_top() const {
  if (stack_.empty()) throw_malformed();
  return stack_.back();
}

std::vector<Value> Document::pop(std::size_t count) {
  if (count > stack_.size()) throw_malformed();
  std::vector<Value> values(stack_.end() - std::ptrdiff_t(count), stack_.end());
  stack_.resize(stack_.size() - count);
  return values;
}

std::vector<Value> Document::pop_to_mark() {
  if (marks_.empty() || marks_.back() > stack_.size()) throw_malformed();
  const std::size_t count = stack_.size() - marks_.back();
  marks_.pop_back();
  return pop(count);
}

void Document::extend_top(Kind kind, const std::vector<Value>& items) {
  if (get_top().kind != kind || (kind == Kind::dictionary && items.size() % 2 != 0)) {
    throw_malformed();
  }
  std::vector<Value>& all = objects_[get_top().number].items;
  all.insert(all.end(), items.begin(), items.end());
}

void Document::record_call() {
  const std::vector<Value> operands = pop(2);
  const std::string_view constructor = get_object(operands[0], Kind::global).text;
  const std::vector<Value>& arguments = get_object(operands[1], Kind::tuple).items;
  if (arguments.size() > kMaxArguments) throw_malformed();
  if (constructor == kDictionaryClass) return push(Kind::dictionary, {});
  push(Kind::instance, {constructor, arguments, {}});
}

void Document::set_instance_state() {
  const Value state = pop(1)[0];
  if (get_top().kind != Kind::instance) throw_malformed();
  objects_[get_top().number].state = state;
}

}  // namespace hopgrad::pickle
