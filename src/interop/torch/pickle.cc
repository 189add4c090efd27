#include "interop/torch/pickle.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

// Under the names of Python's pickletools.
enum Opcode : unsigned char {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kPop = '0',
  kPopMark = '1',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kNewObj = 0x81,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kShortBinUnicode = 0x8c,
  kEmptySet = 0x8f,
  kAddItems = 0x90,
  kFrozenSet = 0x91,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
};

// The stack machine that a pickle is a program for.
class Machine {
 public:
  Machine(std::string_view bytes, std::deque<PickleObject> *objects)
      : bytes_(bytes), objects_(objects) {}

  const PickleObject *Run() {
    while (true) {
      opcode_position_ = position_;
      const auto opcode = static_cast<Opcode>(Take(1)[0]);
      if (opcode == kStop) return Pop();
      Step(opcode);
    }
  }

 private:
  using Objects = std::vector<const PickleObject *>;

  [[noreturn]] void Fail(const std::string &what) const {
    JEBENA_ERROR << "Its pickle " << what << " at byte " << opcode_position_ << ".";
  }

  std::string_view Take(std::uint64_t count) {
    if (count > bytes_.size() - position_) Fail("is cut off");
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  std::string_view TakeLine() {
    const std::string_view line = Take(bytes_.substr(position_).find('\n'));
    Take(1);
    return line;
  }

  // Little-endian, of up to 8 bytes.
  std::uint64_t TakeUnsigned(std::uint64_t width) {
    std::uint64_t value = 0;
    const std::string_view digits = Take(width);
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit)
      value = value << 8 | static_cast<unsigned char>(*digit);
    return value;
  }

  PickleObject &Push(PickleObject::Kind kind) {
    if (Size(*objects_) == Pickle::kMaxObjects) Fail("has too many objects");
    stack_.push_back(&objects_->emplace_back(PickleObject{kind}));
    return *stack_.back();
  }

  void PushInteger(std::uint64_t bits) {
    Push(PickleObject::kInteger).integer = static_cast<Index>(bits);
  }

  void PushSigned(std::uint64_t width) {
    if (width > 8) return PushOther(width);
    const std::uint64_t sign = width == 0 ? 0 : std::uint64_t{1} << (8 * width - 1);
    PushInteger((TakeUnsigned(width) ^ sign) - sign);
  }

  void PushOther(std::uint64_t num_bytes) {
    Take(num_bytes);
    Push(PickleObject::kOther);
  }

  void PushGlobal(std::string_view module, std::string_view name) {
    PickleObject &global = Push(PickleObject::kGlobal);
    global.module = module;
    global.text = name;
  }

  // What lies below the last mark is out of reach.
  void Require(Index count) const {
    if (Size(stack_) - count < (marks_.empty() ? 0 : marks_.back())) Fail("lacks an operand");
  }

  PickleObject *Top() const {
    Require(1);
    return stack_.back();
  }

  Objects Pop(Index count) {
    Require(count);
    Objects popped(stack_.end() - count, stack_.end());
    stack_.resize(Size(stack_) - count);
    return popped;
  }

  const PickleObject *Pop() { return Pop(1)[0]; }

  Objects PopToMark() {
    if (marks_.empty()) Fail("lacks a mark");
    Objects popped = Pop(Size(stack_) - marks_.back());
    marks_.pop_back();
    return popped;
  }

  PickleObject &TopContainer() const {
    if (Top()->kind != PickleObject::kContainer && Top()->kind != PickleObject::kCall)
      Fail("adds to what is no container");
    return *Top();
  }

  void PushTuple(Objects items) { Push(PickleObject::kContainer).items = std::move(items); }

  void Append(const Objects &items) {
    Objects &all = TopContainer().items;
    all.insert(all.end(), items.begin(), items.end());
  }

  void SetItems(const Objects &keys_and_values) {
    if (keys_and_values.size() % 2 != 0) Fail("has a key without a value");
    PickleObject &dictionary = TopContainer();
    for (Index i = 0; i < Size(keys_and_values); i += 2)
      dictionary.entries.emplace_back(keys_and_values[i], keys_and_values[i + 1]);
  }

  void Remember(std::uint64_t number) {
    if (Size(memo_) == Pickle::kMaxObjects) Fail("has too many objects");
    memo_[number] = Top();
  }

  void Recall(std::uint64_t number) {
    const auto found = memo_.find(number);
    if (found == memo_.end()) Fail("refers to an object that it lacks");
    stack_.push_back(found->second);
  }

  void Step(Opcode opcode) {
    switch (opcode) {
      case kProto:
      case kFrame:
        Take(opcode == kProto ? 1 : 8);
        return;
      case kMark:
        return marks_.push_back(Size(stack_));
      case kPop:
      case kBuild:  // An object's attributes, which hold no weights.
        Pop();
        return;
      case kPopMark:
        PopToMark();
        return;
      case kNone:
      case kBinFloat:
        return PushOther(opcode == kNone ? 0 : 8);
      case kShortBinBytes:
      case kBinBytes:
        return PushOther(TakeUnsigned(opcode == kBinBytes ? 4 : 1));
      case kNewTrue:
      case kNewFalse:
        return PushInteger(opcode == kNewTrue ? 1 : 0);
      case kBinInt1:
      case kBinInt2:
        return PushInteger(TakeUnsigned(opcode == kBinInt1 ? 1 : 2));
      case kBinInt:
      case kLong1:
        return PushSigned(opcode == kBinInt ? 4 : TakeUnsigned(1));
      case kShortBinUnicode:
      case kBinUnicode:
        Push(PickleObject::kString).text = Take(TakeUnsigned(opcode == kBinUnicode ? 4 : 1));
        return;
      case kEmptyTuple:
      case kEmptyList:
      case kEmptySet:
      case kEmptyDict:
        return PushTuple({});
      case kTuple1:
      case kTuple2:
      case kTuple3:
        return PushTuple(Pop(opcode - kTuple1 + 1));
      case kTuple:
      case kFrozenSet:
        return PushTuple(PopToMark());
      case kAppend:
        return Append(Pop(1));
      case kAppends:
      case kAddItems:
        return Append(PopToMark());
      case kSetItem:
        return SetItems(Pop(2));
      case kSetItems:
        return SetItems(PopToMark());
      case kBinPut:
      case kLongBinPut:
        return Remember(TakeUnsigned(opcode == kBinPut ? 1 : 4));
      case kMemoize:
        return Remember(memo_.size());
      case kBinGet:
      case kLongBinGet:
        return Recall(TakeUnsigned(opcode == kBinGet ? 1 : 4));
      case kGlobal: {
        const std::string_view module = TakeLine();
        return PushGlobal(module, TakeLine());
      }
      case kStackGlobal: {
        const Objects names = Pop(2);
        return PushGlobal(names[0]->text, names[1]->text);
      }
      case kReduce:
      case kNewObj: {
        const Objects operands = Pop(2);
        PickleObject &call = Push(PickleObject::kCall);
        call.callee = operands[0];
        call.argument = operands[1];
        return;
      }
      case kBinPersId: {
        const PickleObject *id = Pop();
        Push(PickleObject::kPersistent).argument = id;
        return;
      }
      default:
        Fail(fmt::format("has the unsupported opcode 0x{:02x}", opcode));
    }
  }

  std::string_view bytes_;
  std::size_t position_ = 0, opcode_position_ = 0;
  std::deque<PickleObject> *objects_;
  std::vector<PickleObject *> stack_;
  std::vector<Index> marks_;  // Heights of the stack.
  std::map<std::uint64_t, PickleObject *> memo_;
};

}  // namespace

const PickleObject *PickleObject::Find(std::string_view key) const {
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry)
    if (entry->first->kind == kString && entry->first->text == key) return entry->second;
  return nullptr;
}

Pickle::Pickle(std::string bytes)
    : bytes_(std::move(bytes)), root_(Machine(bytes_, &objects_).Run()) {}

}  // namespace jebena
