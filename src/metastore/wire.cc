#include "metastore/wire.h"

#include <algorithm>
#include <bit>

namespace freshet::metastore {
namespace {

template <class Number>
Number ReadNumber(Value::Protocol& protocol, std::uint32_t (Value::Protocol::*read)(Number&)) {
  Number number{};
  (protocol.*read)(number);
  return number;
}

}  // namespace

Value Value::Bool(bool flag) { return Value(Type::T_BOOL, flag ? 1 : 0); }

Value Value::Int16(std::int16_t number) { return Value(Type::T_I16, number); }

Value Value::Int32(std::int32_t number) { return Value(Type::T_I32, number); }

Value Value::Text(std::string_view text) {
  Value value(Type::T_STRING);
  value.text_ = text;
  return value;
}

Value Value::List(Type element_type, std::vector<Value> elements) {
  Value list(Type::T_LIST);
  list.element_type_ = element_type;
  list.items_ = std::move(elements);
  return list;
}

Value Value::Texts(const std::vector<std::string>& texts) {
  Value list = List(Type::T_STRING, {});
  for (const std::string& text : texts) list.items_.push_back(Text(text));
  return list;
}

Value Value::Map(const TextMap& map) {
  Value value(Type::T_MAP);
  value.key_type_ = value.element_type_ = Type::T_STRING;
  for (const auto& [key, text] : map) {
    value.items_.push_back(Text(key));
    value.items_.push_back(Text(text));
  }
  return value;
}

Value Value::Struct(std::initializer_list<std::pair<FieldId, Value>> fields) {
  Value value(Type::T_STRUCT);
  for (const auto& [id, field] : fields) value.Edit(id) = field;
  return value;
}

std::vector<std::string> Value::AsTexts() const {
  std::vector<std::string> texts;
  texts.reserve(items_.size());
  for (const Value& item : items_) texts.push_back(item.text_);
  return texts;
}

TextMap Value::AsMap() const {
  TextMap map;
  for (std::size_t i = 0; i + 1 < items_.size(); i += 2) map[items_[i].text_] = items_[i + 1].text_;
  return map;
}

const Value& Value::operator[](FieldId id) const {
  static const Value kAbsent;
  const auto found = std::ranges::find(ids_, id);
  return found == ids_.end() ? kAbsent : items_[found - ids_.begin()];
}

Value& Value::Edit(FieldId id) {
  if (type_ != Type::T_STRUCT) *this = Struct();
  if (const auto found = std::ranges::find(ids_, id); found != ids_.end()) return items_[found - ids_.begin()];
  ids_.push_back(id);
  return items_.emplace_back();
}

Value Value::Read(Protocol& protocol, Type type) {
  const apache::thrift::protocol::TInputRecursionTracker depth(protocol);
  Value value(type);
  switch (type) {
    case Type::T_BOOL:
      return Bool(ReadNumber<bool>(protocol, &Protocol::readBool));
    case Type::T_BYTE:
      return Value(type, ReadNumber(protocol, &Protocol::readByte));
    case Type::T_I16:
      return Int16(ReadNumber(protocol, &Protocol::readI16));
    case Type::T_I32:
      return Int32(ReadNumber(protocol, &Protocol::readI32));
    case Type::T_I64:
      return Value(type, ReadNumber(protocol, &Protocol::readI64));
    case Type::T_DOUBLE:
      return Value(type, std::bit_cast<std::int64_t>(ReadNumber(protocol, &Protocol::readDouble)));
    case Type::T_STRING:
      protocol.readBinary(value.text_);
      return value;
    case Type::T_STRUCT:
      value.ReadFields(protocol);
      return value;
    case Type::T_LIST:
    case Type::T_SET:
    case Type::T_MAP:
      value.ReadElements(protocol);
      return value;
    default:
      throw apache::thrift::protocol::TProtocolException("A value has an unknown type");
  }
}

// In the binary protocol only a struct's end is marked, and a set is framed as a list is.
void Value::ReadFields(Protocol& protocol) {
  std::string name;
  Type type{};
  FieldId id = 0;
  while (true) {
    protocol.readFieldBegin(name, type, id);
    if (type == Type::T_STOP) return;
    Edit(id) = Read(protocol, type);
  }
}

void Value::ReadElements(Protocol& protocol) {
  std::uint32_t count = 0;
  if (type_ == Type::T_MAP) {
    protocol.readMapBegin(key_type_, element_type_, count);
  } else {
    protocol.readListBegin(element_type_, count);
  }
  for (; count > 0; --count) {
    if (type_ == Type::T_MAP) items_.push_back(Read(protocol, key_type_));
    items_.push_back(Read(protocol, element_type_));
  }
}

void Value::Write(Protocol& protocol) const {
  switch (type_) {
    case Type::T_BOOL:
      protocol.writeBool(number_ != 0);
      break;
    case Type::T_BYTE:
      protocol.writeByte(static_cast<std::int8_t>(number_));
      break;
    case Type::T_I16:
      protocol.writeI16(static_cast<std::int16_t>(number_));
      break;
    case Type::T_I32:
      protocol.writeI32(static_cast<std::int32_t>(number_));
      break;
    case Type::T_I64:
      protocol.writeI64(number_);
      break;
    case Type::T_DOUBLE:
      protocol.writeDouble(std::bit_cast<double>(number_));
      break;
    case Type::T_STRING:
      protocol.writeBinary(text_);
      break;
    case Type::T_STRUCT:
      for (std::size_t i = 0; i < items_.size(); ++i) {
        if (items_[i].is_absent()) continue;
        protocol.writeFieldBegin("", items_[i].type_, ids_[i]);
        items_[i].Write(protocol);
      }
      protocol.writeFieldStop();
      break;
    case Type::T_MAP:
      protocol.writeMapBegin(key_type_, element_type_, items_.size() / 2);
      for (const Value& item : items_) item.Write(protocol);
      break;
    default:
      protocol.writeListBegin(element_type_, items_.size());
      for (const Value& item : items_) item.Write(protocol);
  }
}

}  // namespace freshet::metastore
