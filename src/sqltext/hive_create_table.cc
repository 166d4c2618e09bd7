#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <format>
#include <optional>
#include <set>

#include "sqltext/hive_cursor.h"
#include "sqltext/hive_ddl.h"

namespace freshet::sqltext {
namespace {

class CreateTableParser {
 public:
  explicit CreateTableParser(std::string_view text) : sql_(text) {}

  TableDefinition Parse() && {
    ReadName();
    sql_.ReadList([&] { ReadElement(); });
    while (!sql_.AtEnd() && !sql_.Sees(";")) ReadClause();
    while (sql_.Accept(";")) {
    }
    if (!sql_.AtEnd()) ThrowBadDdl("has more than one statement");
    SettleFormat();
    SettleColumns();
    return std::move(table_);
  }

 private:
  void ReadName() {
    sql_.Require("CREATE");
    if (sql_.Accept("TEMPORARY")) Refuse("is temporary");
    if (sql_.Accept("TRANSACTIONAL")) Refuse("is transactional");
    sql_.Accept("EXTERNAL|MANAGED");
    sql_.Require("TABLE");
    sql_.Accept("IF NOT EXISTS");
    // Hive 2 prints `db.table` in one pair of backticks, and Spark puts its catalog first.
    std::vector<std::string> parts;
    do {
      const std::string name = sql_.FoldedName();
      for (const std::string_view part : absl::StrSplit(name, '.')) parts.emplace_back(part);
    } while (sql_.Accept("."));
    if (parts.size() > 3 || std::ranges::contains(parts, "")) ThrowBadDdl("has a name that is not DATABASE.TABLE");
    table_.name = {.container = parts.size() > 1 ? parts[parts.size() - 2] : "", .table = parts.back()};
  }

  void ReadElement() {
    if (sql_.Accept("CONSTRAINT")) sql_.FoldedName();
    if (sql_.Accept("PRIMARY KEY")) {
      sql_.ReadList([&] { table_.key.push_back(sql_.FoldedName()); });
    } else if (!sql_.Sees("FOREIGN KEY|UNIQUE (|CHECK (")) {
      return table_.columns.push_back(ReadColumn(sql_.FoldedName()));
    }
    sql_.SkipTo(",|)");
  }

  DeclaredColumn ReadColumn(std::string name) {
    DeclaredColumn column{.name = std::move(name), .type = sql_.Type()};
    while (true) {
      if (sql_.Accept("COMMENT")) {
        column.comment = sql_.Text();
      } else if (sql_.Accept("PRIMARY KEY")) {
        table_.key.push_back(column.name);
      } else if (sql_.Accept("DEFAULT|CHECK|REFERENCES|CONSTRAINT")) {
        sql_.SkipTo("COMMENT|PRIMARY KEY|,|)");
      } else if (!sql_.Accept("NOT NULL|NULL|UNIQUE|ENABLE|DISABLE|NOT ENFORCED|ENFORCED|NOVALIDATE|RELY|NORELY")) {
        return column;
      }
    }
  }

  void ReadClause() {
    if (sql_.Accept("COMMENT")) {
      table_.comment = sql_.Text();
    } else if (sql_.Accept("PARTITIONED BY")) {
      sql_.ReadList([&] { ReadPartitionColumn(); });
    } else if (sql_.Accept("LOCATION")) {
      table_.location = sql_.Text();
    } else if (sql_.Accept("TBLPROPERTIES|OPTIONS")) {
      ReadProperties(table_.properties);
    } else if (sql_.Accept("WITH SERDEPROPERTIES")) {
      std::map<std::string, std::string> ignored;
      ReadProperties(ignored);
    } else if (sql_.Accept("ROW FORMAT SERDE")) {
      if (!sql_.Text().ends_with(".ParquetHiveSerDe")) Refuse("has a SerDe that is not Parquet's");
    } else if (sql_.Accept("STORED AS INPUTFORMAT")) {
      ReadInputFormat();
    } else if (sql_.Accept("STORED AS|USING")) {
      file_format_ = sql_.FoldedName();
    } else {
      SkipRefusedClause();
    }
  }

  void SkipRefusedClause() {
    if (sql_.Accept("CLUSTERED BY")) {
      Refuse("is bucketed");
    } else if (sql_.Accept("SKEWED BY")) {
      Refuse("is skewed");
    } else if (sql_.Accept("ROW FORMAT DELIMITED")) {
      Refuse("holds delimited text rather than Parquet");
    } else if (sql_.Accept("STORED BY")) {
      Refuse("has a storage handler rather than plain Parquet files");
    } else {
      sql_.Reject("a clause such as PARTITIONED BY, STORED AS, USING or LOCATION");
    }
    sql_.SkipTo("COMMENT|PARTITIONED BY|LOCATION|TBLPROPERTIES|STORED AS|;");
  }

  /// One with no type is among the table's columns.
  void ReadPartitionColumn() {
    std::string name = sql_.FoldedName();
    if (sql_.Sees("(")) {
      Refuse("is partitioned by an expression");
      return sql_.SkipTo(",|)");
    }
    if (!sql_.Sees(",|)")) return table_.partition_columns.push_back(ReadColumn(std::move(name)));
    const auto column = std::ranges::find(table_.columns, name, &DeclaredColumn::name);
    if (column == table_.columns.end())
      ThrowBadDdl(std::format("is partitioned by {}, which has no type and is not among its columns", name));
    table_.partition_columns.push_back(*column);
    table_.columns.erase(column);
  }

  void ReadProperties(std::map<std::string, std::string>& properties) {
    if (sql_.Accept("( )")) return;
    sql_.ReadList([&] {
      const std::string key = sql_.LooseText();
      sql_.Accept("=");
      properties[key] = sql_.LooseText();
    });
  }

  void ReadInputFormat() {
    file_format_ = sql_.Text();
    sql_.Require("OUTPUTFORMAT");
    sql_.Text();
    if (file_format_.ends_with(".HoodieParquetRealtimeInputFormat")) default_hudi_type_ = "mor";
    if (file_format_.contains(".HoodieParquet")) file_format_ = "hudi";
    if (file_format_.ends_with(".MapredParquetInputFormat")) file_format_ = "parquet";
  }

  /// Removes a property under all its spellings, in any letter case. Returns its value in lower case.
  std::optional<std::string> TakeProperty(std::initializer_list<std::string_view> spellings) {
    std::optional<std::string> value;
    std::erase_if(table_.properties, [&](const auto& entry) {
      if (!std::ranges::contains(spellings, absl::AsciiStrToLower(entry.first))) return false;
      value = absl::AsciiStrToLower(entry.second);
      return true;
    });
    return value;
  }

  void SettleFormat() {
    if (TakeProperty({"transactional"}) == "true") Refuse("is transactional");
    if (file_format_ == "hudi") return SettleHudi();
    // Hive does not enforce a key, and a log has many rows for each.
    table_.key.clear();
    if (file_format_.empty()) Refuse("lacks STORED AS PARQUET or USING hudi, so it would hold text");
    if (file_format_ != "parquet" && file_format_ != "parquetfile")
      Refuse(std::format("is stored as {} rather than Parquet", file_format_));
  }

  void SettleHudi() {
    const std::string type =
        TakeProperty({"type", "hoodie.table.type", "hoodie.datasource.write.table.type"}).value_or(default_hudi_type_);
    const bool merges_on_read = type == "mor" || type == "merge_on_read";
    if (!merges_on_read && type != "cow" && type != "copy_on_write")
      ThrowBadDdl(std::format("has the type '{}' rather than cow or mor", type));
    table_.format = merges_on_read ? TableFormat::kMergeOnRead : TableFormat::kCopyOnWrite;
    if (const auto key =
            TakeProperty({"primarykey", "hoodie.table.recordkey.fields", "hoodie.datasource.write.recordkey.field"}))
      table_.key = absl::StrSplit(*key, absl::ByAnyChar(", "), absl::SkipEmpty());
    // Rows are always ordered by their sequence.
    TakeProperty({"precombinefield", "hoodie.table.precombine.field", "hoodie.datasource.write.precombine.field"});
    for (const auto& [key, value] : table_.properties) {
      if (key.ends_with("index.type") && absl::EqualsIgnoreCase(value, "bucket")) Refuse("has a bucket index");
      if (key.ends_with("file.format") && !absl::EqualsIgnoreCase(value, "parquet"))
        Refuse("has base files that are not Parquet");
    }
  }

  void SettleColumns() {
    std::erase_if(table_.columns, [](const DeclaredColumn& column) { return column.name.starts_with("_hoodie_"); });
    if (table_.columns.empty()) ThrowBadDdl("has no column for the source's values");
    std::set<std::string_view> names;
    for (const auto* columns : {&table_.columns, &table_.partition_columns}) {
      for (const DeclaredColumn& column : *columns) {
        if (!names.insert(column.name).second) ThrowBadDdl(std::format("has the column {} twice", column.name));
      }
    }
    for (const std::string& name : table_.key) {
      if (!names.contains(name)) ThrowBadDdl(std::format("has {} in its key, but not among its columns", name));
    }
  }

  /// The first reason stays.
  void Refuse(std::string reason) {
    if (table_.refusal.empty()) table_.refusal = std::move(reason);
  }

  HiveCursor sql_;
  TableDefinition table_;
  std::string file_format_;
  std::string default_hudi_type_ = "cow";
};

}  // namespace

TableDefinition ParseCreateTable(std::string_view text) { return CreateTableParser(text).Parse(); }

}  // namespace freshet::sqltext
