#include "postgres/table.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <sstream>

namespace freshet::postgres {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueType, wire, dimensions, delimiter, precision, scale)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Field, name, type, modifier, value, number, nested, xmin, is_filled,
                                                settled_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Partition, filenode, attached_by, born_attached)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Fingerprint, key_index, column_count, membership, is_implicit_member,
                                                filenode, enum_labels, unconfirmed_labels, partitions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Table, oid, name, is_partitioned, fields, key, fingerprint, copied_at,
                                                has_other_name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommitStamp, lsn, micros)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LogPosition, last_commit, system_id, timeline, slot, publication)

namespace {

/// Commit records of format 1 have a table's column numbers and key index in one text, as in "1 2 4 key 16390 ".
void ReadLayout(const nlohmann::json& fingerprint, Table& table) {
  std::istringstream layout(fingerprint.at("layout").get<std::string>());
  for (auto [field, xmin] : std::views::zip(table.fields, fingerprint.at("column_xmins"))) {
    layout >> field.number;
    field.xmin = xmin;
    table.fingerprint.column_count = field.number;
  }
  std::string label;
  layout >> label >> table.fingerprint.key_index;
}

}  // namespace

void to_json(nlohmann::json& json, const Table& table) { to_json<nlohmann::json>(json, table); }

bool Table::HasShapeOf(const Table& other) const {
  return oid == other.oid && key == other.key &&
         std::ranges::equal(fields, other.fields, [](const Field& mine, const Field& theirs) {
           return mine.number == theirs.number && mine.name == theirs.name && mine.HasTypeOf(theirs);
         });
}

void Table::Adopt(const Table& live) {
  Table adopted = live;
  adopted.copied_at = copied_at;
  adopted.has_other_name = has_other_name;
  for (Field& field : adopted.fields) {
    const auto old = std::ranges::find(fields, field.number, &Field::number);
    if (old != fields.end()) field.settled_at = old->settled_at;
  }
  *this = std::move(adopted);
}

TableSchema Table::Schema() const {
  TableSchema schema{.columns = {}, .key = key};
  for (const Field& field : fields)
    schema.columns.push_back(
        {.name = field.name, .type = field.value.LakeType(), .is_zoneless = field.value.wire == Wire::kTimestamp});
  return schema;
}

std::string LogPosition::Format(TablesText<Tables>& text) const {
  return FormatLsn(lsn) + " " + nlohmann::json(*this).dump() + text.Of(tables);
}

LogPosition LogPosition::Parse(const std::string& text) {
  if (text.empty()) return {};
  if (text.starts_with('{')) ThrowOtherSystem();
  const nlohmann::json json = ParsePositionLines(std::string_view(text).substr(text.find(' ')));
  LogPosition position = json;
  position.lsn = ParseLsn(text);
  position.tables = json.at("tables");
  for (auto& [name, table] : position.tables) {
    if (const auto& fingerprint = json.at("tables").at(name).at("fingerprint"); fingerprint.contains("layout"))
      ReadLayout(fingerprint, table);
  }
  return position;
}

}  // namespace freshet::postgres
