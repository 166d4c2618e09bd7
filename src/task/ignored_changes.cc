#include "task/ignored_changes.h"

#include <algorithm>
#include <format>

#include "task/naming.h"

namespace freshet {

MappedTable KeepShape(MappedTable table, const IgnoredColumns& ignored, const std::optional<TableSchema>& held) {
  if (ignored == IgnoredColumns()) return table;
  const std::vector<Column> old_columns = held ? held->columns : std::vector<Column>();
  std::vector<Column> columns;
  for (const Column& column : table.decoded.columns) {
    if (ignored.added.contains(column.source_name)) continue;
    Column& kept = columns.emplace_back(column);
    kept.source_name = ignored.MirroredName(column.source_name);
    const auto old = std::ranges::find(old_columns, kept.source_name, &Column::Origin);
    if (old != old_columns.end() && ignored.modified.contains(column.source_name)) kept.type = old->type;
  }
  std::ptrdiff_t place = 0;
  for (const Column& old : old_columns) {
    const auto present = std::ranges::find(columns, old.Origin(), &Column::source_name);
    if (present != columns.end()) {
      place = present - columns.begin() + 1;
    } else if (ignored.dropped.contains(old.Origin())) {
      columns.insert(columns.begin() + place++, {.name = old.name, .type = old.type, .source_name = old.Origin()});
    }
  }
  NameColumns(columns);

  table.schema = {.columns = columns, .key = {}};
  for (Column& column : table.decoded.columns) {
    // No target name has a space, so a column that is left out clashes with none.
    column.name =
        ignored.added.contains(column.source_name)
            ? " " + column.name
            : std::ranges::find(columns, ignored.MirroredName(column.source_name), &Column::source_name)->name;
  }
  for (const std::size_t index : table.decoded.key) {
    const Column& column = table.decoded.columns[index];
    if (const auto kept = table.schema.Find(column.name)) {
      table.schema.key.push_back(*kept);
      continue;
    }
    throw Error(SourceProblem(std::format("The key of table {} has the column {}, whose addition was ignored.",
                                          table.source, column.source_name),
                              "Set ddl.add_column to apply, or list the table in source.exclude."));
  }
  return table;
}

}  // namespace freshet
