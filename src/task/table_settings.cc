#include "task/table_settings.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "core/declared_type.h"
#include "core/error.h"
#include "sqltext/hive_ddl.h"
#include "task/shape_settings.h"

namespace freshet {
namespace {

std::vector<std::string> ReadSourceColumns(const Setting& setting) {
  std::vector<std::string> names = setting.TextList();
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty()) setting.Fail("has an empty name", "List columns, as in [id, region].");
    if (!seen.insert(name).second) setting.Fail(std::format("has {} twice", name), "Remove one of the two.");
  }
  return names;
}

std::vector<std::string> ReadChosenKey(const Setting& setting) {
  std::vector<std::string> key = ReadSourceColumns(setting);
  if (key.empty()) setting.Fail("is empty", "List columns, or remove it to use the source's key.");
  return key;
}

std::map<std::string, std::string> ReadTypeOverrides(const Setting& section) {
  std::map<std::string, std::string> types;
  section.ForEachEntry([&](const std::string& name, const Setting& setting) {
    Column column;
    if (!SetDeclaredType(column, setting.Text())) {
      setting.Fail(std::format("cannot be '{}'", setting.Text()),
                   "Use boolean, tinyint, smallint, int, bigint, float, double, \"decimal(P,S)\" in quotes and with P "
                   "up to 38, string, varchar(N), char(N), binary, date, timestamp or array<TYPE>.");
    }
    types[name] = DeclaredTypeOf(column);
  });
  return types;
}

std::map<std::string, std::string> ReadColumnRenames(const Setting& section) {
  std::map<std::string, std::string> renames;
  section.ForEachEntry([&](const std::string& source, const Setting& setting) {
    std::string name = ReadColumnName(setting);
    if (std::ranges::contains(renames | std::views::values, name))
      setting.Fail(std::format("cannot be '{}', as another column is", name), "Give each column its own name.");
    renames[source] = std::move(name);
  });
  return renames;
}

/// Fills in what `target` leaves open.
TableDefinition ReadCreateSql(const Setting& setting, TableName& target) {
  const std::string text = setting.Text();
  TableDefinition definition;
  try {
    definition = sqltext::ParseCreateTable(text);
  } catch (const Error& error) {
    setting.Fail(error.problem().cause, error.problem().remedy);
  }
  CheckTargetName(setting, definition.name);
  for (const auto part : {&TableName::container, &TableName::table}) {
    const std::string& declared = definition.name.*part;
    if ((target.*part).empty()) target.*part = declared;
    if (!declared.empty() && declared != target.*part) {
      setting.Fail(std::format("names {} where the table's target names {}", declared, target.*part),
                   "Make them the same, or remove target.");
    }
  }
  return definition;
}

}  // namespace

std::map<std::string, TableSettings> ReadTableSettings(const Setting& section, bool is_log,
                                                       const std::string& timezone) {
  std::map<std::string, TableSettings> tables;
  section.ForEachEntry([&](const std::string& name, const Setting& entry) {
    TableSettings& table = tables[name];
    std::optional<Setting> create_sql;
    entry.ReadKeys({{"target", [&](const Setting& s) { table.target = ReadTargetName(s); }},
                    {"key", [&](const Setting& s) { table.key = ReadChosenKey(s); }},
                    {"types", [&](const Setting& s) { table.types = ReadTypeOverrides(s); }},
                    {"exclude_columns", [&](const Setting& s) { table.exclude_columns = ReadSourceColumns(s); }},
                    {"rename_columns", [&](const Setting& s) { table.rename_columns = ReadColumnRenames(s); }},
                    {"fields",
                     [&](const Setting& s) {
                       if (!s.IsNull()) table.fields = ReadConstantFields(s);
                     }},
                    {"partition",
                     [&](const Setting& s) {
                       if (!s.IsNull()) table.partition = ReadPartitioning(s, is_log, timezone);
                     }},
                    {"create_sql", Setting::KeepIn(create_sql)},
                    {"adopt", [&](const Setting& s) { table.adopt = s.Flag(); }}});
    if (create_sql) table.create_sql = ReadCreateSql(*create_sql, table.target);
  });
  return tables;
}

}  // namespace freshet
