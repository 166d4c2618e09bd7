#include "core/declared_type.h"

#include <gtest/gtest.h>

#include "core/testing.h"

namespace freshet {
namespace {

TEST(DeclaredType, TakesTheSpellingsOfHiveAndSpark) {
  const std::map<std::string, std::string> spellings{{"TinyInt", "tinyint"},
                                                     {" integer ", "int"},
                                                     {"LONG", "bigint"},
                                                     {"decimal", "decimal(10,0)"},
                                                     {"NUMERIC(7)", "decimal(7,0)"},
                                                     {"decimal( 38 , 38 )", "decimal(38,38)"},
                                                     {"VARCHAR (20)", "varchar(20)"},
                                                     {"Array< char(3) >", "array<char(3)>"},
                                                     {"array<array<timestamp>>", "array<array<timestamp>>"}};
  for (const auto& [written, canonical] : spellings)
    EXPECT_EQ(DeclaredTypeOf(testing::ColumnOf("c", written)), canonical);
}

TEST(DeclaredType, LeavesTheColumnAloneIfTheLakeHasNoSuchType) {
  for (const char* spelling :
       {"", "text", "varchar", "varchar(0)", "decimal(39,0)", "decimal(0)", "decimal(3,4)", "decimal(99999999999)",
        "map<string,int>", "array<>", "array<array<tinyint>>", "int int"}) {
    Column column = testing::ColumnOf("c", "smallint");
    EXPECT_FALSE(SetDeclaredType(column, spelling)) << spelling;
    EXPECT_EQ(DeclaredTypeOf(column), "smallint");
  }
}

TEST(AlwaysFits, KnowsTheLimitsOfTheSourcesOwnTypes) {
  const auto fits = [](const char* source_type, const char* lake_type, const char* target_type) {
    Column source = testing::ColumnOf("c", lake_type);
    source.source_type = source_type;
    return AlwaysFits(source, testing::ColumnOf("c", target_type));
  };
  EXPECT_TRUE(fits("character varying(20)", "string", "varchar(20)"));
  EXPECT_FALSE(fits("varchar(21)", "string", "varchar(20)"));
  EXPECT_FALSE(fits("text", "string", "varchar(65535)"));
  EXPECT_TRUE(fits("smallint[]", "array<int>", "array<smallint>"));
  EXPECT_TRUE(fits("smallint", "int", "decimal(5,0)"));
  EXPECT_TRUE(fits("tinyint unsigned", "int", "smallint"));
  EXPECT_FALSE(fits("tinyint(3) unsigned", "int", "tinyint"));
  EXPECT_FALSE(fits("smallint unsigned", "int", "smallint"));
}

TEST(CommonType, IsTheNarrowestThatLosesNothing) {
  const std::vector<std::array<std::string, 3>> cases{{"int", "bigint", "bigint"},
                                                      {"int", "float", "double"},
                                                      {"bigint", "double", "string"},
                                                      {"bigint", "decimal(5,2)", "decimal(21,2)"},
                                                      {"decimal(10,0)", "decimal(5,4)", "decimal(14,4)"},
                                                      {"decimal(38,0)", "decimal(5,1)", "string"},
                                                      {"date", "timestamp", "timestamp"},
                                                      {"string", "binary", "binary"},
                                                      {"array<int>", "array<bigint>", "array<bigint>"},
                                                      {"array<int>", "int", "string"}};
  for (const auto& [one, other, common] : cases) {
    const auto first = testing::ColumnOf("c", one).type;
    const auto second = testing::ColumnOf("c", other).type;
    EXPECT_EQ(SqlTypeName(*CommonType(first, second)), common);
    EXPECT_EQ(SqlTypeName(*CommonType(second, first)), common);
  }
}

}  // namespace
}  // namespace freshet
