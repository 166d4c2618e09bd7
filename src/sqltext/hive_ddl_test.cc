#include "sqltext/hive_ddl.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "core/testing.h"

namespace freshet::sqltext {
namespace {

using ::testing::HasSubstr;

TEST(HiveDdl, ReadsWhatHiveShows) {
  const TableDefinition expected{
      .name = {"ods", "orders"},
      .columns = {{"id", "bigint", "编号 😀;"}, {"total", "decimal(20,4)"}, {"tags", "map<string,struct<a:int>>"}},
      .partition_columns = {{"dt", "string", "day"}},
      .location = "hdfs://ns/ods/orders",
      .comment = "It's ours",
      .properties = {{"bucketing_version", "2"}}};
  EXPECT_EQ(ParseCreateTable(R"(--from beeline
    CREATE EXTERNAL TABLE IF NOT EXISTS `ODS.orders`(
      `ID` BIGINT NOT NULL DISABLE NOVALIDATE COMMENT '\u7f16号 \uD83D\uDE00\073', /* money */
      total DECIMAL(20, 4) DEFAULT 0, tags map<string, struct<a: int COMMENT 'x'>>,
      CONSTRAINT pk PRIMARY KEY (id) DISABLE NOVALIDATE)
    COMMENT "It's " 'ours' PARTITIONED BY (`dt` string COMMENT 'day')
    ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe'
    WITH SERDEPROPERTIES ('serialization.format'='1')
    STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat'
    OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat'
    LOCATION 'hdfs://ns/ods/orders' TBLPROPERTIES ('bucketing_version'='2', 'transactional'='false');)"),
            expected);
}

TEST(HiveDdl, ReadsHudisSpellingsOfItsTypeAndKey) {
  const auto parse = [](std::string_view options) {
    return ParseCreateTable(std::format(
        "create table spark_catalog.ods.t (_hoodie_record_key string, a long not null, dt string, b int) using HUDI "
        "partitioned by (dt) {}",
        options));
  };
  const TableDefinition expected{.name = {"ods", "t"},
                                 .format = TableFormat::kMergeOnRead,
                                 .columns = {{"a", "bigint"}, {"b", "int"}},
                                 .partition_columns = {{"dt", "string"}},
                                 .key = {"b", "a"}};
  EXPECT_EQ(parse("options (type 'mor', primaryKey 'b, A', preCombineField 'a')"), expected);
  EXPECT_EQ(
      parse("tblproperties (hoodie.table.type = 'MERGE_ON_READ', 'hoodie.datasource.write.recordkey.field' = 'b,a')"),
      expected);
  EXPECT_EQ(parse("").format, TableFormat::kCopyOnWrite);
}

TEST(HiveDdl, SaysWhyATableCannotBeWritten) {
  const std::map<std::string, std::string> refusals{
      {"", "lacks STORED AS PARQUET"},
      {"stored as orc", "stored as orc"},
      {"using delta", "stored as delta"},
      {"row format delimited fields terminated by ',' stored as textfile", "delimited text"},
      {"stored by iceberg stored as parquet", "storage handler"},
      {"clustered by (a) sorted by (a desc) into 8 buckets stored as parquet", "is bucketed"},
      {"skewed by (a) on (1, 2) stored as directories stored as parquet", "is skewed"},
      {"stored as parquet tblproperties ('transactional'='TRUE')", "is transactional"},
      {"using parquet partitioned by (bucket(4, a))", "by an expression"},
      {"using hudi options (hoodie.index.type = 'BUCKET')", "bucket index"}};
  for (const auto& [clauses, refusal] : refusals)
    EXPECT_THAT(ParseCreateTable("create table t (a int) " + clauses).refusal, HasSubstr(refusal));
}

TEST(HiveDdl, SaysWhereAMistakeIs) {
  const std::map<std::string, std::string> causes{
      {"", "ends where it needs CREATE"},
      {"create table t like u", "has 'like' in its line 1, where it needs ("},
      {"create table t (a int,\n b strng)", "has 'strng' in its line 2, where it needs a type"},
      {"create table t (a int b int)", "has 'b' in its line 1, where it needs a comma"},
      {"create table t (a int", "leaves a parenthesis open"},
      {"create table t (a int comment 'x)", "never ends"},
      {"create table t (a int) partitioned by (A int)", "has the column a twice"},
      {"create table t (a int) partitioned by (dt)", "is partitioned by dt, which has no type"},
      {"create table t (a int) using hudi options (primaryKey 'b')", "has b in its key"},
      {"create table t (a int) using hudi options (type 'more')", "rather than cow or mor"},
      {"create table t (a int) options ('k' = 'v' 'secret')", "has a text in its line 1"},
      {"create table t (a int); drop table u", "more than one statement"}};
  for (const auto& [text, cause] : causes)
    EXPECT_THAT(testing::ProblemOf([&] { ParseCreateTable(text); }).value().cause, HasSubstr(cause));
}

TableDefinition RandomDefinition(testing::Dice& dice) {
  const std::array types{"int", "varchar(9)", "decimal(20,4)", "array<timestamp>", "map<string,array<int>>"};
  const auto text = [&] { return dice.Text("au07'\"`\\%_$;{}-/*#(,\n\r\t\x01 ", 8); };
  const auto column = [&](std::string_view name, std::int64_t index) {
    return DeclaredColumn{std::format("{}{}{}", name, index, dice.Text("`' )", 2)), types[dice.Below(5)], text()};
  };
  TableDefinition table{.name = {dice.Text("db1", 3), "select"},
                        .format = static_cast<TableFormat>(dice.Below(3)),
                        .columns = {{"comment", "string"}},
                        .location = text(),
                        .comment = text()};
  for (auto count = dice.Below(4); count > 0; --count) table.columns.push_back(column("c", count));
  for (auto count = dice.Below(3); count > 0; --count) table.partition_columns.push_back(column("p", count));
  for (auto count = dice.Below(3); count > 0; --count) table.properties[text()] = text();
  if (table.format != TableFormat::kHive && dice.Below(2) == 0) table.key = {"comment"};
  return table;
}

TEST(HiveDdl, ReadsBackWhatItPrints) {
  testing::Dice dice(3);
  for (int round = 0; round < 500; ++round) {
    const TableDefinition table = RandomDefinition(dice);
    ASSERT_EQ(ParseCreateTable(FormatCreateTable(table)), table) << FormatCreateTable(table);
  }
}

TEST(HiveDdl, BlamesTheUserForAnyDamagedStatement) {
  testing::Dice dice(4);
  for (int round = 0; round < 2000; ++round) {
    std::string text = FormatCreateTable(RandomDefinition(dice));
    text.replace(dice.Below(text.size()), dice.Below(20), dice.Text("(),<>;.'`\xff", 2));
    if (const auto problem = testing::ProblemOf([&] { ParseCreateTable(text); })) {
      ASSERT_EQ(problem->kind, ErrorKind::kUsage) << text;
    }
  }
}

TEST(HiveDdl, AddsColumnsToTheExistingPartitionsOfAHiveTable) {
  TableDefinition table{.name = {"ods", "t"}, .partition_columns = {{"dt", "string"}}};
  EXPECT_EQ(FormatAddColumns(table, {{"a", "int", "${x}"}}),
            "ALTER TABLE `ods`.`t` ADD COLUMNS (\n  `a` int COMMENT '\\u0024{x}'\n) CASCADE;");
  table.format = TableFormat::kCopyOnWrite;
  EXPECT_EQ(FormatAddColumns(table, {{"a", "int"}}), "ALTER TABLE `ods`.`t` ADD COLUMNS (\n  `a` int\n);");
}

}  // namespace
}  // namespace freshet::sqltext
