#include "mysql/row_router.h"

#include <arrow/type.h>

#include <algorithm>
#include <format>
#include <ranges>

namespace freshet::mysql {
namespace {

constexpr const char* kLacksValues = "had a change that was logged without all of its values";

bool HasAll(const RowImage& image, const std::vector<std::size_t>& fields) {
  return std::ranges::all_of(fields, [&](std::size_t field) { return image.Has(field); });
}

bool Fits(const TableSchema& schema, BatchBuilder& rows) {
  return std::ranges::equal(
      schema.columns, std::views::iota(0UZ, rows.column_count()),
      [&](const Column& column, std::size_t index) { return column.type->Equals(rows.column(index).type()); });
}

}  // namespace

void RowRouter::Begin(const Place& place, Timestamp time) {
  // A server gives a table a new id whenever it opens it anew.
  constexpr std::size_t kMostBindings = 20'000;
  if (bindings_.size() > kMostBindings) Reset();
  place_ = place;
  time_ = time;
  ++transaction_;
}

RowRouter::Binding RowRouter::Bind(std::string_view table_map) {
  Binding binding{.table_map = std::string(table_map), .name = Normalise(MappedName(table_map), charsets_.server())};
  binding.key = history_.foreign_keys().Find(binding.name);
  for (const Reference* reference : history_.foreign_keys().To(binding.name)) {
    ChangeBuffer::Table* rows = reference->cascade ? buffer_.Find(reference->cascade->name) : nullptr;
    const bool fits = rows != nullptr && Fits(reference->cascade->referenced, rows->rows);
    binding.triggers.push_back({.reference = reference, .rows = fits ? rows : nullptr});
  }
  if (binding.key.empty()) return binding;
  binding.table = &tables_.at(binding.key);
  if (binding.table->is_followed) {
    if (history_.IsReshaped(binding.key))
      throw Error({.kind = ErrorKind::kReplan, .cause = std::format("Table {} was altered.", binding.key)});
    binding.rows = buffer_.Find(binding.key);
  }
  if (const auto& definition = binding.table->definition) {
    binding.decoder = RowDecoder::Bind(*definition, table_map, charsets_);
    binding.key_fields = definition->Key();
  }
  return binding;
}

void RowRouter::Map(const Event& table_map) {
  const auto known = bindings_.find(table_map.table_id);
  if (known == bindings_.end() || known->second.table_map != table_map.body)
    bindings_.insert_or_assign(table_map.table_id, Bind(table_map.body));
}

/// Those that the event can set off, and that a child has use for.
std::vector<RowRouter::Trigger> RowRouter::TriggersOf(const Binding& binding, const Event& rows) const {
  std::vector<Trigger> triggers;
  if (rows.kind == Event::Kind::kWriteRows || rows.skips_foreign_keys) return triggers;
  for (const Trigger& trigger : binding.triggers) {
    const ForeignKey& key = trigger.reference->key;
    if ((rows.kind == Event::Kind::kDeleteRows ? key.on_delete : key.on_update) == Action::kNone) continue;
    if (place_ > tables_.at(trigger.reference->child).since) triggers.push_back(trigger);
  }
  return triggers;
}

void RowRouter::OutdateChild(const Trigger& trigger) {
  const std::string reason = "may have been changed by a cascade from " + trigger.reference->key.parent.Qualified();
  history_.Outdate(trigger.reference->child, place_, reason);
  history_.OutdateDescendants(tables_.at(trigger.reference->child).name, place_, reason);
}

/// For rows that cannot be decoded.
void RowRouter::GiveUpOn(const Binding& binding, const std::vector<Trigger>& triggers) {
  const std::string reason = "has other columns than its DDL in the log explains";
  history_.Outdate(binding.key, place_, reason);
  if (binding.table != nullptr && place_ > binding.table->settled) history_.Forget(binding.key, reason);
  for (const Trigger& trigger : triggers) OutdateChild(trigger);
}

void RowRouter::Route(const Event& rows) {
  const auto found = bindings_.find(rows.table_id);
  if (found == bindings_.end()) ThrowDamaged("The binlog has rows of a table that it has not described.");
  Binding& binding = found->second;
  binding.touched_in = transaction_;
  bool takes_rows = binding.rows != nullptr && binding.table->is_followed && place_ > binding.table->since;
  const std::vector<Trigger> triggers = TriggersOf(binding, rows);
  if (!takes_rows && triggers.empty()) return;
  if (!binding.decoder) return GiveUpOn(binding, triggers);
  // Repeating a change is harmless only where it names its row.
  if (takes_rows && binding.key_fields.empty() && binding.table->is_blurred && place_ <= binding.table->settled) {
    history_.Outdate(binding.key, place_, "has no key, and was written just as its snapshot was taken");
    takes_rows = false;
  }

  RowDecoder& decoder = *binding.decoder;
  const bool is_update = rows.kind != Event::Kind::kWriteRows && rows.kind != Event::Kind::kDeleteRows;
  for (decoder.Open(rows); decoder.Next();) {
    if (is_update && !decoder.after().is_whole()) decoder.after().FillFrom(decoder.before());
    if (const char* reason = takes_rows ? AppendChange(binding, rows.kind) : nullptr) {
      history_.Outdate(binding.key, place_, reason);
      takes_rows = false;
    }
    for (const Trigger& trigger : triggers) {
      if (!Fire(decoder, trigger, !is_update)) OutdateChild(trigger);
    }
  }
}

const char* RowRouter::AppendChange(Binding& binding, Event::Kind kind) {
  RowDecoder& decoder = binding.decoder.value();
  const std::vector<std::size_t>& key = binding.key_fields;
  const std::vector<std::size_t>& target_key = binding.rows->target_key;
  bool is_sure = true;
  if (kind == Event::Kind::kWriteRows) {
    if (!decoder.after().is_whole()) return kLacksValues;
    is_sure = decoder.AppendAll(decoder.after(), binding.rows->rows);
    buffer_.EndRow(*binding.rows, Operation::kInsert, time_, decoder.after().bytes());
  } else if (key.empty() ? !decoder.before().is_whole()
                         : !HasAll(decoder.before(), key) || !HasAll(decoder.before(), target_key)) {
    return kLacksValues;
  } else if (kind == Event::Kind::kDeleteRows) {
    is_sure = AppendIdentity(binding, Operation::kDelete);
  } else {
    if (decoder.lost_json_diff()) return kLacksValues;
    const auto is_unchanged = [&](std::size_t field) { return decoder.before().Equals(decoder.after(), field); };
    if (key.empty() || (binding.rows->wants_old_rows && decoder.before().is_whole()) ||
        !std::ranges::all_of(key, is_unchanged) || !std::ranges::all_of(target_key, is_unchanged))
      is_sure = AppendIdentity(binding, Operation::kBeforeUpdate);
    is_sure &= AppendUpdate(binding);
  }
  return is_sure ? nullptr : "has an ENUM or SET label that the server does not print in full";
}

bool RowRouter::AppendIdentity(Binding& binding, Operation operation) {
  RowDecoder& decoder = binding.decoder.value();
  BatchBuilder& rows = binding.rows->rows;
  bool is_sure = true;
  for (std::size_t field = 0; field < rows.column_count(); ++field) {
    const bool is_wanted = binding.rows->wants_old_rows || binding.key_fields.empty() ||
                           std::ranges::contains(binding.rows->target_key, field);
    if (is_wanted && decoder.before().Has(field)) {
      is_sure &= decoder.Append(decoder.before(), field, rows, field);
    } else {
      rows.column(field).AppendNull();
    }
  }
  buffer_.EndRow(*binding.rows, operation, time_, decoder.before().bytes());
  return is_sure;
}

bool RowRouter::AppendUpdate(Binding& binding) {
  RowDecoder& decoder = binding.decoder.value();
  BatchBuilder& rows = binding.rows->rows;
  const RowImage& after = decoder.after();
  bool is_sure = !after.is_whole() || decoder.AppendAll(after, rows);
  for (std::size_t field = 0; !after.is_whole() && field < rows.column_count(); ++field) {
    if (after.Has(field)) {
      is_sure &= decoder.Append(after, field, rows, field);
    } else {
      rows.AppendUnsent(field);
    }
  }
  buffer_.EndRow(*binding.rows, Operation::kUpdate, time_, after.bytes());
  return is_sure;
}

/// Returns false if the row may set off the cascade, but that cannot be passed on.
bool RowRouter::Fire(RowDecoder& decoder, const Trigger& trigger, bool is_delete) {
  const std::vector<std::size_t>& fields = trigger.reference->parent_fields;
  if (fields.empty()) return false;
  const RowImage& before = decoder.before();
  const RowImage& after = decoder.after();
  const auto is_unchanged = [&](std::size_t field) { return !after.Has(field) || before.Equals(after, field); };
  if (!is_delete && std::ranges::all_of(fields, is_unchanged)) return true;
  if (std::ranges::any_of(fields, [&](std::size_t field) { return before.IsNull(field); })) return true;
  const Table& child = tables_.at(trigger.reference->child);
  if (trigger.rows == nullptr || !HasAll(before, fields) || (child.is_blurred && place_ <= child.settled)) return false;

  bool is_sure = true;
  const auto append = [&](const RowImage& image, Operation operation) {
    for (std::size_t column = 0; column < fields.size(); ++column)
      is_sure &= decoder.Append(image, fields[column], trigger.rows->rows, column);
    buffer_.EndRow(*trigger.rows, operation, time_, image.bytes());
  };
  append(before, is_delete ? Operation::kDelete : Operation::kBeforeUpdate);
  if (!is_delete) append(after, Operation::kUpdate);
  return is_sure;
}

void RowRouter::OutdateTouched(const std::string& reason) {
  for (const Binding& binding : bindings_ | std::views::values) {
    if (binding.touched_in != transaction_) continue;
    history_.Outdate(binding.key, place_, reason);
    history_.OutdateDescendants(binding.name, place_, reason);
  }
}

}  // namespace freshet::mysql
