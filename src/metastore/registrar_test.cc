#include "metastore/registrar.h"

#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <latch>

#include "core/error.h"
#include "metastore/declare.h"
#include "metastore/describe.h"
#include "metastore/testing.h"

namespace freshet::metastore {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Pair;

class RegistrarTest : public testing::Test {
 protected:
  RegistrarTest() {
    spdlog::set_level(spdlog::level::err);
    Restart();
  }

  void Restart(const std::string& task = "task") {
    const auto connect = [this](const std::stop_token&) {
      if (is_down) throw Error({.kind = ErrorKind::kDisconnected, .cause = "It is down."});
      return std::make_unique<FakeCatalog>(store);
    };
    registrar.emplace(connect, task, std::stop_token());
  }

  std::vector<std::string> Changes() {
    registrar->Flush();
    return std::exchange(store.changes, {});
  }

  std::vector<std::string> Register(const Registration& registration) {
    registrar->Register(registration);
    return Changes();
  }

  /// As someone else would have declared it.
  Table& AddForeign(Registration registration) {
    registration.is_existing = true;
    return store.tables[registration.table.name] = Table::Decode(Declare(registration, "").front().Encode());
  }

  static Registration WithView(Registration registration) {
    registration.view = {InShop("orders_current"), {{"id", "int"}}, "SELECT id FROM shop.orders"};
    return registration;
  }

  FakeMetastore store;
  std::atomic<bool> is_down = false;
  std::optional<Registrar> registrar;
};

TEST_F(RegistrarTest, GivesEachNameTheLakesPartitionsAndThenChangesNothing) {
  const Registration orders = Partitioned("orders", TableFormat::kMergeOnRead, {"dt=1"});
  Register(orders);
  for (const char* name : {"orders", "orders_ro", "orders_rt"}) {
    EXPECT_THAT(store.partitions[InShop(name)], ElementsAre(Pair("dt=1", "s3a://lake/orders/dt=1")));
  }

  Restart();
  store.partitions.erase(InShop("orders_ro"));
  EXPECT_THAT(Register(orders), ElementsAre("partition orders_ro"));
  Restart();
  EXPECT_THAT(Register(orders), IsEmpty());
}

TEST_F(RegistrarTest, SendsAPartitionOnce) {
  Register(Partitioned("orders", TableFormat::kHive));
  registrar->AddPartitions(InShop("orders"), {"dt=1"});
  EXPECT_THAT(Changes(), ElementsAre("partition orders"));
  registrar->AddPartitions(InShop("orders"), {"dt=1"});
  EXPECT_THAT(Changes(), IsEmpty());
}

TEST_F(RegistrarTest, TellsHudiHowToListOnlyOnceAPartitionIsNull) {
  Register(Partitioned("orders", TableFormat::kCopyOnWrite, {"dt=1"}));
  registrar->AddPartitions(InShop("orders"), {"dt=__HIVE_DEFAULT_PARTITION__"});
  EXPECT_THAT(Changes(), ElementsAre("alter orders", "partition orders"));
  Restart();
  EXPECT_THAT(Register(Partitioned("orders", TableFormat::kCopyOnWrite, {"dt=1"})), IsEmpty());
}

TEST_F(RegistrarTest, FollowsColumnsAndKeepsWhatOthersAdded) {
  Registration orders = Partitioned("orders", TableFormat::kCopyOnWrite);
  Register(orders);
  Table& table = store.tables[InShop("orders")];
  table.parameters["steward"] = "ada";
  table.columns.back().comment = "Rises";

  orders.table.columns.insert(orders.table.columns.begin() + 1, {"day", "date"});
  EXPECT_THAT(Register(orders), ElementsAre("reshape orders"));

  EXPECT_EQ(Describe(table).columns, orders.table.columns);
  EXPECT_EQ(table.Parameter("steward"), "ada");
  EXPECT_EQ(table.columns.back().comment, "Rises");
}

TEST_F(RegistrarTest, DeclaresATableAnewWhenItMovesAndDropsNamesThatItNoLongerHas) {
  Register(WithView(Partitioned("orders", TableFormat::kMergeOnRead, {"dt=1"})));
  Registration moved = Partitioned("orders", TableFormat::kCopyOnWrite, {"dt=1"});
  moved.table.location = "hdfs://ns/orders";
  Restart();
  Register(moved);
  EXPECT_THAT(store.tables, ElementsAre(Key(InShop("orders"))));
  EXPECT_THAT(store.partitions[InShop("orders")], ElementsAre(Pair("dt=1", "hdfs://ns/orders/dt=1")));
}

TEST_F(RegistrarTest, LeavesTheNamesOfOthersAlone) {
  AddForeign(Partitioned("orders_current", TableFormat::kHive));
  AddForeign(Partitioned("parts", TableFormat::kHive));
  registrar->Register(Partitioned("parts", TableFormat::kMergeOnRead, {"dt=1"}));
  EXPECT_THAT(Register(WithView(Partitioned("orders", TableFormat::kHive, {"dt=1"}))),
              ElementsAre("create orders", "partition orders"));
  EXPECT_THAT(registrar->Trouble(), AllOf(HasSubstr("shop.orders_current was not registered"), HasSubstr("2 tables")));

  Restart("another");
  registrar->Unregister(InShop("orders"));
  EXPECT_THAT(Register(Partitioned("orders", TableFormat::kCopyOnWrite)), IsEmpty());
  EXPECT_THAT(registrar->Trouble(), HasSubstr("registered by task task"));

  Restart();
  registrar->Unregister(InShop("orders"));
  registrar->Unregister(InShop("parts"));
  EXPECT_THAT(Changes(), ElementsAre("drop orders"));
  EXPECT_EQ(registrar->Trouble(), "");
}

TEST_F(RegistrarTest, DoesNotTakeOneOfItsTablesForANameOfAnother) {
  Register(Partitioned("orders_ro", TableFormat::kHive));
  EXPECT_THAT(Register(Partitioned("orders", TableFormat::kMergeOnRead)),
              ElementsAre("create orders", "create orders_rt"));
  registrar->Unregister(InShop("orders"));
  EXPECT_THAT(Changes(), ElementsAre("drop orders", "drop orders_rt"));
}

TEST_F(RegistrarTest, AnExistingTableOnlyGains) {
  Registration orders = Partitioned("orders", TableFormat::kMergeOnRead, {"dt=1"});
  AddForeign(orders);
  AddForeign(Partitioned("orders_rt", TableFormat::kMergeOnRead));
  orders.is_existing = true;
  orders.table.columns = {{"day", "date"}, {"id", "bigint"}};

  EXPECT_THAT(Register(orders),
              ElementsAre("alter orders", "create orders_ro", "partition orders", "partition orders_ro"));
  EXPECT_THAT(registrar->Trouble(), HasSubstr("orders_rt is located at s3a://lake/orders_rt"));
  const TableDefinition altered = Describe(store.tables[InShop("orders")]);
  EXPECT_EQ(altered.columns,
            (std::vector<DeclaredColumn>{{"id", "int"}, {"_sequence_id_", "bigint"}, {"day", "date"}}));
  EXPECT_EQ(altered.owner, "");

  registrar->Unregister(InShop("orders"));
  EXPECT_THAT(Changes(), IsEmpty());
}

TEST_F(RegistrarTest, ReportsAPartitionThatIsRegisteredAtAnotherFolder) {
  Registration orders = Partitioned("orders", TableFormat::kHive);
  orders.is_existing = true;
  store.partitions[InShop("orders")]["dt=1"] = "s3a://archive/1";
  Register(orders);

  registrar->AddPartitions(InShop("orders"), {"dt=1", "dt=2"});
  registrar->Flush();

  EXPECT_THAT(registrar->Trouble(), HasSubstr("dt=1 is located at s3a://archive/1"));
  registrar.reset();
  EXPECT_THAT(store.partitions[InShop("orders")], ElementsAre(Pair("dt=1", "s3a://archive/1"), Key("dt=2")));
}

TEST_F(RegistrarTest, ABrokenTableDoesNotHoldUpTheOthers) {
  store.on_request = [](const std::string& request) {
    if (request == "get a") throw Error({.kind = ErrorKind::kStorage, .cause = "Denied."});
    if (request == "create b") throw Error({.kind = ErrorKind::kDisconnected, .cause = "It hung up."});
  };
  for (const char* name : {"a", "b", "d"}) registrar->Register(Partitioned(name, TableFormat::kHive));
  Registration unlistable = Partitioned("c", TableFormat::kHive);
  unlistable.find_partitions = [](const auto&) -> std::set<std::string> { throw std::runtime_error("No listing."); };

  EXPECT_THAT(Register(unlistable), testing::UnorderedElementsAre("create c", "create d"));
  EXPECT_THAT(registrar->Trouble(), AllOf(HasSubstr("Denied."), HasSubstr("3 tables")));
}

TEST_F(RegistrarTest, CatchesUpByItselfAfterAnOutage) {
  std::set<std::string> many;
  for (int i = 0; i < 1000; ++i) many.insert(std::format("dt={}", i));
  std::latch caught_up(1);
  store.on_request = [&](const std::string& request) {
    if (request == "partition parts") caught_up.count_down();
  };
  is_down = true;
  registrar->Register(Partitioned("orders", TableFormat::kHive, many));
  registrar->Register(Partitioned("parts", TableFormat::kHive));
  registrar->AddPartitions(InShop("orders"), many);
  registrar->AddPartitions(InShop("parts"), {"dt=1"});
  EXPECT_THAT(Changes(), IsEmpty());
  EXPECT_THAT(registrar->Trouble(), HasSubstr("It is down."));

  is_down = false;
  caught_up.wait();
  registrar->Flush();

  EXPECT_EQ(registrar->Trouble(), "");
  EXPECT_EQ(store.partitions[InShop("orders")].size(), many.size());
}

TEST_F(RegistrarTest, ATableThatIsDroppedAndMadeAgainInAnOutageLosesItsOldPartitions) {
  Register(Partitioned("orders", TableFormat::kHive));
  registrar->AddPartitions(InShop("orders"), {"dt=1", "dt=2"});
  registrar->Flush();
  is_down = true;
  registrar->AddPartitions(InShop("orders"), {"dt=3"});
  registrar->Unregister(InShop("orders"));
  Register(Partitioned("orders", TableFormat::kHive));
  registrar->AddPartitions(InShop("orders"), {"dt=2"});

  is_down = false;
  registrar->Flush();

  EXPECT_THAT(store.partitions[InShop("orders")], ElementsAre(Key("dt=2")));
}

}  // namespace
}  // namespace freshet::metastore
