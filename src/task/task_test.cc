#include "task/task.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "core/declared_type.h"
#include "core/testing.h"

namespace freshet {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

Task TaskWith(const std::string& target, const std::string& rest = "") {
  return ParseTask("name: shop\nsource: {url: 'mysql://db/shop'}\ntarget: {" + target + "}\n" + rest, "/tasks/t.yaml");
}

StorageUrl PathFrom(const std::string& written) { return TaskWith("path: '" + written + "'").target.path; }

TEST(TaskFile, TakesAPathApart) {
  const std::map<std::string, std::string> formats{
      {"lake/", "/tasks/lake"},
      {"file:///a/b", "/a/b"},
      {"file:/a/b", "/a/b"},
      {"a:b", "/tasks/a:b"},
      {"s3://bucket", "s3://bucket"},
      {" S3A://bucket//a@b/c/ ", "s3://bucket/a@b/c"},
      {"webhdfs://a, b:50070/lake?user=x@R", "webhdfs://a:9870,b:50070/lake"},
      {"swebhdfs://[::1]/", "swebhdfs://[::1]:9871"}};
  for (const auto& [written, format] : formats) EXPECT_EQ(PathFrom(written).Format(), format);
  EXPECT_THAT(PathFrom("s3://b?endpoint=http%3A%2F%2Fminio:9000&region=eu-1"),
              FieldsAre("s3", "b", "/", ElementsAre(Pair("endpoint", "http://minio:9000"), Pair("region", "eu-1"))));
}

TEST(TaskFile, TakesAMetastoreApart) {
  for (const std::string written : {"'thrift://a:1,thrift://[::1]?principal=hive/_HOST@R.COM'",
                                    "['a:1/', 'THRIFT://[::1];principal=hive/_HOST@R.COM']"}) {
    EXPECT_THAT(TaskWith("path: l, metastore: " + written).target.metastore.value(),
                FieldsAre(ElementsAre(FieldsAre("a", 1), FieldsAre("::1", 9083)), "hive/_HOST@R.COM"));
  }
}

std::string RejectionOf(const std::string& target) {
  const Problem problem = testing::ProblemOf([&] { TaskWith(target); }).value();
  EXPECT_EQ(problem.kind, ErrorKind::kUsage);
  return problem.cause + " " + problem.remedy;
}

TEST(TaskFile, ExplainsABadUrl) {
  const std::map<std::string, std::string> hints{{"path: 'hdfs://nn:8020/lake'", "webhdfs://"},
                                                 {"path: 'gs://bucket/lake'", "not supported"},
                                                 {"path: 's3:/bucket/lake'", "names no bucket"},
                                                 {"path: 's3://minio:9000/bucket'", "?endpoint="},
                                                 {"path: 's3://bucket?endpoint=minio:9000'", "bad value for endpoint"},
                                                 {"path: 'webhdfs://nn/a/../b'", "in full"},
                                                 {"path: 'webhdfs://nn/lake?user.name=x'", "other than user"},
                                                 {"path: l, metastore: 'jdbc:hive2://hs:10000'", "HiveServer2"},
                                                 {"path: l, metastore: 'thrift://hms:90830'", "thrift://HOST:9083"}};
  for (const auto& [target, hint] : hints) EXPECT_THAT(RejectionOf(target), HasSubstr(hint));
}

TEST(TaskFile, RefusesCredentialsInAUrlWithoutRepeatingThem) {
  for (const char* target :
       {"path: 's3://key:hunter2@bucket/lake'", "path: 's3://key:a/hunter2?b@bucket/lake'",
        "path: 's3://bucket/lake?secret_key=hunter2'", "path: 's3://bucket?endpoint=http://key:hunter2@minio'",
        "path: 'webhdfs://me:hunter2@nn/lake'", "path: 'webhdfs://nn/lake?delegation=hunter2'",
        "path: l, location: 's3a://key:a/hunter2@bucket/lake'", "path: l, metastore: 'thrift://me:hunter2@hms'"}) {
    EXPECT_THAT(RejectionOf(target), HasSubstr("holds credentials"));
    EXPECT_THAT(RejectionOf(target), ::testing::Not(HasSubstr("hunter2")));
  }
}

TEST(TaskFile, MakesHiveAnHourlyLogThatCommitsEachMinute) {
  const TargetSettings target = TaskWith("path: l, format: Hive", "timezone: Asia/Shanghai").target;
  EXPECT_TRUE(target.is_log);
  EXPECT_EQ(target.commit_interval, std::chrono::minutes(1));
  EXPECT_THAT(target.partition, FieldsAre(kHourlyLayout, "", "Asia/Shanghai"));
  EXPECT_EQ(TaskWith("commit_interval: 2s, path: l, format: hive").target.commit_interval, std::chrono::seconds(2));
}

TEST(TaskFile, GivesATablesPartitionTheSameDefaults) {
  const std::map<std::string, std::string_view> layouts{{"{}", ""},
                                                        {"none", ""},
                                                        {"DAY", kDailyLayout},
                                                        {"{column: at}", kHourlyLayout},
                                                        {"{layout: 'm=%Y%m/'}", "m=%Y%m"},
                                                        {"{layout: 'dt=%Y%m%d', interval: day}", "dt=%Y%m%d"}};
  for (const auto& [written, layout] : layouts) {
    const Task task = TaskWith("path: l, partition: " + written, "tables: {t: {partition: " + written + "}}");
    EXPECT_EQ(task.target.partition.layout, layout);
    EXPECT_EQ(task.tables.at("t").partition, task.target.partition);
  }
}

TEST(TaskFile, ReadsNamingMergesAndFields) {
  const TargetSettings target = TaskWith(R"(path: l, location: 'hdfs://ns/lake/',
      naming: {replace: [{from: '(a)(b)', to: '$2_\1'}, {from: ^t_, to: ""}], prefix: ODS_},
      merge: {regex: 's\d\.o', target: Shop.Orders},
      fields: [{name: Zone, value: 007}, {name: n, type: LONG, value: -1, description: Count}])")
                                    .target;
  EXPECT_EQ(target.location, "hdfs://ns/lake");
  EXPECT_THAT(target.naming, FieldsAre(ElementsAre(FieldsAre("(a)(b)", R"(\2_\1)"), FieldsAre("^t_", "")), "ods_", ""));
  EXPECT_THAT(target.merges, ElementsAre(FieldsAre(R"(s\d\.o)", FieldsAre("shop", "orders"))));
  std::vector<std::string> fields;
  fields.reserve(target.fields.size());
  for (const Column& field : target.fields)
    fields.push_back(std::format("{} {} {} {}", field.name, DeclaredTypeOf(field), *field.constant, field.description));
  EXPECT_THAT(fields, ElementsAre("zone string 007 ", "n bigint -1 Count"));
}

TEST(TaskFile, ReadsATablesSettings) {
  const Task task = TaskWith("path: l", R"(tables:
  Orders:
    create_sql: create table ODS.o (id int) using hudi options (primaryKey 'id')
    target: O
    types:
      Total: DECIMAL(20, 4)
    exclude_columns: Card
    rename_columns: {编号: ID}
    fields: []
    partition:
    adopt: yes)");
  const TableSettings& table = task.tables.at("Orders");
  EXPECT_THAT(table.target, FieldsAre("ods", "o"));
  EXPECT_THAT(table.key, ElementsAre());
  EXPECT_THAT(table.create_sql.value().key, ElementsAre("id"));
  EXPECT_THAT(table.types, ElementsAre(Pair("Total", "decimal(20,4)")));
  EXPECT_THAT(table.exclude_columns, ElementsAre("Card"));
  EXPECT_THAT(table.rename_columns, ElementsAre(Pair("编号", "id")));
  EXPECT_TRUE(table.fields.value().empty());
  EXPECT_FALSE(table.partition);
  EXPECT_TRUE(table.adopt);
}

}  // namespace
}  // namespace freshet
