#pragma once

#include <thrift/protocol/TProtocol.h>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace freshet::metastore {

using TextMap = std::map<std::string, std::string>;
using FieldId = std::int16_t;

/// Any Thrift value. Unlike generated code it keeps the fields that it does not know, so a table that is read, changed
/// and sent back loses nothing that a newer metastore put in it.
class Value {
 public:
  using Type = apache::thrift::protocol::TType;
  using Protocol = apache::thrift::protocol::TProtocol;

  /// An absent value. It reads as an empty one of any type.
  Value() = default;

  static Value Bool(bool flag);
  static Value Int16(std::int16_t number);
  static Value Int32(std::int32_t number);
  static Value Text(std::string_view text);
  static Value List(Type element_type, std::vector<Value> elements);
  static Value Texts(const std::vector<std::string>& texts);
  static Value Map(const TextMap& map);
  static Value Struct(std::initializer_list<std::pair<FieldId, Value>> fields = {});

  static Value Read(Protocol& protocol, Type type);
  void Write(Protocol& protocol) const;

  [[nodiscard]] bool is_absent() const { return type_ == Type::T_STOP; }
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Value>& items() const { return items_; }
  [[nodiscard]] const std::vector<FieldId>& field_ids() const { return ids_; }
  [[nodiscard]] std::vector<std::string> AsTexts() const;
  [[nodiscard]] TextMap AsMap() const;

  /// A struct's field.
  const Value& operator[](FieldId id) const;
  /// A struct's field, which is added if it is absent. An absent value becomes a struct.
  Value& Edit(FieldId id);

  bool operator==(const Value&) const = default;

 private:
  explicit Value(Type type, std::int64_t number = 0) : type_(type), number_(number) {}

  void ReadFields(Protocol& protocol);
  void ReadElements(Protocol& protocol);

  Type type_ = Type::T_STOP;
  Type key_type_ = Type::T_STOP;
  Type element_type_ = Type::T_STOP;
  /// For a double, its bits.
  std::int64_t number_ = 0;
  std::string text_;
  /// Elements; a map's keys and values in turn; or a struct's fields, in the order of `ids_`.
  std::vector<Value> items_;
  std::vector<FieldId> ids_;
};

}  // namespace freshet::metastore
