#include "metastore/table.h"

#include <gmock/gmock.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include "metastore/declare.h"
#include "metastore/describe.h"
#include "metastore/spark_schema.h"
#include "metastore/testing.h"

namespace freshet::metastore {
namespace {

using apache::thrift::protocol::TBinaryProtocol;
using apache::thrift::transport::TMemoryBuffer;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

Value ReadStruct(std::string bytes) {
  TBinaryProtocol protocol(
      std::make_shared<TMemoryBuffer>(reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()));
  return Value::Read(protocol, Value::Type::T_STRUCT);
}

std::string BytesOf(const Value& value) {
  const auto buffer = std::make_shared<TMemoryBuffer>();
  TBinaryProtocol protocol(buffer);
  value.Write(protocol);
  return buffer->getBufferAsString();
}

Table Foreign(TableFormat format) {
  Registration registration = Partitioned("orders", format);
  registration.is_existing = true;
  return Declare(registration, "task").front();
}

TEST(MetastoreRecord, KeepsFieldsOfEveryTypeThatItDoesNotKnow) {
  const std::string unknown =
      "\x02\x00\x50\x01"                                                // bool
      "\x03\x00\x51\xff"                                                // byte
      "\x04\x00\x52\x40\x09\x21\xfb\x54\x44\x2d\x18"                    // double
      "\x0a\x00\x53\xff\xff\xff\xff\xff\xff\xff\xfe"                    // i64
      "\x0e\x00\x54\x06\x00\x00\x00\x01\x00\x07"                        // set<i16>
      "\x0d\x00\x55\x0f\x0c\x00\x00\x00\x01\x08\x00\x00\x00\x00\x00"s;  // map<list<i32>, struct>
  Table table = Table::Decode(ReadStruct(unknown + '\0'));
  table.columns.push_back({"id", "int"});

  const std::string sent = BytesOf(table.Encode());

  EXPECT_TRUE(sent.starts_with(unknown));
  EXPECT_EQ(Table::Decode(ReadStruct(sent)).columns, table.columns);
}

TEST(MetastoreRecord, RefusesDamagedInput) {
  std::string nested;
  for (int i = 0; i < 10'000; ++i) nested += "\x0c\x00\x01"s;
  for (const std::string& bytes : {nested, "\x0f\x00\x01\x0b\x7f\xff\xff\xff"s, "\x63\x00\x01"s, "\x0b\x00\x01\x00"s}) {
    EXPECT_THROW(ReadStruct(bytes), apache::thrift::TException);
  }
}

TEST(MetastoreRecord, GivesAPartitionPlainValuesAndAnEscapedFolder) {
  const Table table = Table::Decode(Foreign(TableFormat::kHive).Encode());
  const Value partition = table.EncodePartition("hdfs://ns/t", "a=x%2Fy/b=__HIVE_DEFAULT_PARTITION__");
  EXPECT_THAT(partition[1].AsTexts(), ElementsAre("x/y", "__HIVE_DEFAULT_PARTITION__"));
  EXPECT_EQ(PartitionLocation(partition), "hdfs://ns/t/a=x%2Fy/b=__HIVE_DEFAULT_PARTITION__");
}

TEST(MetastoreRecord, DescribesWhatWasDeclared) {
  for (const TableFormat format : {TableFormat::kHive, TableFormat::kCopyOnWrite, TableFormat::kMergeOnRead}) {
    Registration registration = Partitioned("orders", format);
    TableDefinition& declared = registration.table;
    declared.comment = "All orders";
    for (const char* type :
         {"tinyint", "decimal(9,2)", "array<array<bigint>>", "map<string,struct<a:int,b:decimal(3,1)>>"}) {
      for (int i = 0; i < 20; ++i)
        declared.columns.push_back({std::format("c{}", declared.columns.size()), type, "数据"});
    }

    TableDefinition described = Describe(Table::Decode(Declare(registration, "task").front().Encode()));

    EXPECT_EQ(std::exchange(described.owner, ""), "task");
    described.properties.clear();
    EXPECT_EQ(described, declared);
  }
}

TEST(MetastoreRecord, CutsALongCommentBetweenCharacters) {
  Registration registration = Partitioned("orders", TableFormat::kHive);
  registration.table.columns[0].comment = std::string(254, 'x') + "数据";
  EXPECT_EQ(Declare(registration, "task").front().columns[0].comment, std::string(254, 'x'));
}

TEST(MetastoreRecord, SaysWhyATableCannotBeWritten) {
  const auto refusal = [](const TextMap& parameters) {
    Table table = Foreign(TableFormat::kHive);
    table.parameters = parameters;
    return Describe(table).refusal;
  };
  EXPECT_EQ(refusal({{"transactional", "false"}}), "");
  EXPECT_THAT(refusal({{"transactional", "TRUE"}}), HasSubstr("ACID"));
  EXPECT_THAT(refusal({{"table_type", "ICEBERG"}}), HasSubstr("Iceberg"));
  EXPECT_THAT(refusal({{"spark.sql.sources.provider", "DELTA"}}), HasSubstr("Delta"));
  EXPECT_THAT(refusal({{"spark.sql.sources.provider", "orc"}}), HasSubstr("orc"));
  EXPECT_THAT(refusal({{"spark.sql.sources.schema.numBuckets", "4"}}), HasSubstr("bucketed"));
  EXPECT_THAT(refusal({{"storage_handler", "a.HBaseStorageHandler"}}), HasSubstr("HBase"));
  EXPECT_THAT(refusal({{"parquet.column.index.access", "true"}}), HasSubstr("position"));
}

TEST(MetastoreRecord, ReadsAndExtendsATableThatOnlySparkReads) {
  const Table table{.columns = {{"col", "array<string>"}},
                    .partition_columns = {{"dt", "string"}},
                    .location = "file:/warehouse/orders-__PLACEHOLDER__",
                    .serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
                    .serde_parameters = {{"path", "file:/lake/orders"}},
                    .parameters = {{"spark.sql.sources.provider", "parquet"},
                                   {"spark.sql.sources.schema",
                                    R"({"fields":[{"name":"Id","type":"long"},{"name":"dt","type":"string"}]})"}}};

  const Table extended = Extended(table, {{"id", "int"}, {"price", "double"}});

  EXPECT_EQ(Describe(table).location, "file:/lake/orders");
  EXPECT_EQ(extended.columns, table.columns);
  EXPECT_EQ(ReadSparkSchema(extended),
            (std::vector<DeclaredColumn>{{"id", "bigint"}, {"price", "double"}, {"dt", "string"}}));
}

TEST(MetastoreRecord, KnowsALocationInAnySpelling) {
  EXPECT_TRUE(IsSameLocation("file:///lake/t/", "file:/lake/t"));
  EXPECT_TRUE(IsSameLocation("hdfs:///lake/t", "hdfs://ns/lake/t"));
  EXPECT_TRUE(IsSameLocation("s3://b/t", "s3a://b/t"));
  EXPECT_FALSE(IsSameLocation("s3://b/t", "s3://c/t"));
  EXPECT_FALSE(IsSameLocation("file:/lake/t", "hdfs://ns/lake/t"));
  EXPECT_FALSE(IsSameLocation("file:/lake/t", "file:/lake/t2"));
}

}  // namespace
}  // namespace freshet::metastore
