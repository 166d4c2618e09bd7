#include "pipeline/family.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "pipeline/cascade_replay.h"

namespace freshet {

bool Family::Matches(const Family& other) const {
  const auto same_table = [](const MappedTable& mine, const MappedTable& theirs) {
    return mine.source == theirs.source && mine.target == theirs.target && mine.schema.Matches(theirs.schema) &&
           mine.decoded.Matches(theirs.decoded);
  };
  return std::ranges::equal(tables, other.tables, same_table) &&
         std::ranges::equal(cascades, other.cascades, &Cascade::Matches);
}

std::vector<MappedTable> Family::Inputs() const {
  std::vector<MappedTable> inputs = tables;
  for (const Cascade& cascade : cascades) {
    const auto child = std::ranges::find(tables, cascade.child, &MappedTable::source);
    const auto is_left_out = [&](const Column& column) {
      return std::ranges::contains(cascade.child_columns, column.Origin()) && !child->schema.Find(column.name);
    };
    // Such values must not be spilled, and are of no use. The source then asks for a new copy itself.
    if (child != tables.end() && std::ranges::any_of(child->decoded.columns, is_left_out)) continue;
    inputs.push_back({.source = cascade.name, .target = {}, .schema = cascade.referenced});
  }
  return inputs;
}

Changes Family::Extract(Changes& all) const {
  Changes own;
  for (const MappedTable& table : tables) own.insert(all.extract(table.source));
  for (const Cascade& cascade : cascades) own.insert(all.extract(cascade.name));
  return own;
}

void Family::Expand(Changes& changes, const TableFinder& find, MemoryBudget budget) const {
  if (std::ranges::none_of(cascades, [&](const Cascade& cascade) { return changes.contains(cascade.name); })) return;
  const Changes all = changes;
  for (const Cascade& cascade : cascades) changes.erase(cascade.name);
  for (auto& [source, batch] : ReplayCascades(*this, all, find, budget)) changes[source].push_back(std::move(batch));
}

std::vector<Family> GroupIntoFamilies(const std::vector<MappedTable>& tables, const std::vector<Cascade>& cascades) {
  std::map<std::string, std::string> joined;
  const auto head_of = [&](std::string table) {
    while (joined.contains(table)) table = joined.at(table);
    return table;
  };
  for (const auto& [first, next] : std::views::cartesian_product(cascades, cascades)) {
    if (!first.Feeds(next)) continue;
    const auto [one, other] = std::pair(head_of(first.child), head_of(next.child));
    if (one != other) joined[other] = one;
  }
  std::map<std::string, Family> families;
  for (const MappedTable& table : tables) families[head_of(table.source)].tables.push_back(table);
  for (const Cascade& cascade : cascades) {
    if (const auto family = families.find(head_of(cascade.child)); family != families.end())
      family->second.cascades.push_back(cascade);
  }
  return families | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

}  // namespace freshet
