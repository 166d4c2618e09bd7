#include "storage/webhdfs_failure.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace freshet::storage {
namespace {

Problem AfterException(const std::string& exception, const std::string& message) {
  const nlohmann::json body = {{"RemoteException", {{"exception", exception}, {"message", message}}}};
  return HdfsProblem("write /f", "node:1", {.status = 403, .body = body.dump()});
}

TEST(HdfsProblem, TellsWhatMayPassFromWhatWillNot) {
  for (const char* name : {"StandbyException", "RetriableException", "SafeModeException", "IOException",
                           "ConnectException", "AlreadyBeingCreatedException", "InvalidToken"}) {
    EXPECT_EQ(AfterException(name, "why").kind, ErrorKind::kDisconnected) << name;
  }
  for (const char* name : {"AccessControlException", "NSQuotaExceededException", "FileNotFoundException",
                           "IllegalArgumentException", "SecurityException"}) {
    EXPECT_EQ(AfterException(name, "why").kind, ErrorKind::kStorage) << name;
  }
}

TEST(HdfsProblem, IsNotMisledByAPath) {
  EXPECT_EQ(AfterException("AccessControlException", "inode=/StandbyException").kind, ErrorKind::kStorage);
  EXPECT_EQ(AfterException("SafeModeException", "/QuotaException").kind, ErrorKind::kDisconnected);
}

TEST(HdfsProblem, HoldsNeitherTokenNorStackTrace) {
  EXPECT_EQ(AfterException("IOException", "Bad /f?delegation=HAAF-w_x&op=OPEN\n\tat Hadoop").cause,
            "Cannot write /f at node:1: IOException: Bad /f?delegation=***&op=OPEN.");
  EXPECT_EQ(HdfsProblem("read /f", "node:1", {.status = 502, .body = "<title>?delegation=HAAF</title>HAAF"}).cause,
            "Cannot read /f at node:1: HTTP 502, ?delegation=***.");
}

TEST(HdfsProblem, TakesAnyBody) {
  for (const char* body : {"", "[]", "\xff", R"({"RemoteException":1})", R"({"RemoteException":{"exception":[]}})"}) {
    EXPECT_EQ(HdfsProblem("read /f", "node:1", {.status = 500, .body = body}).cause,
              "Cannot read /f at node:1: HTTP 500.");
  }
}

}  // namespace
}  // namespace freshet::storage
