#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "core/error.h"
#include "core/metastore_url.h"
#include "core/time.h"
#include "metastore/wire.h"

namespace freshet::metastore {

/// The metastore answered a call with an exception. The connection is still good.
class Refusal : public Error {
 public:
  Refusal(const std::string& method, FieldId exception, const std::string& message);

  /// Its number in the method's `throws` clause. Zero for one that is not declared there.
  [[nodiscard]] FieldId exception() const { return exception_; }

 private:
  FieldId exception_;
};

/// A session with the first of the servers that lets us in. Not thread-safe.
class Connection {
 public:
  /// Throws kDisconnected, or kStorage if a server refuses us. `stop` ends any wait for a reply with kInterrupted.
  Connection(const MetastoreUrl& url, std::stop_token stop);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Returns the method's result. Throws a Refusal, or else kDisconnected, after which the connection is of no use.
  Value Call(const std::string& method, const Value& arguments, Duration timeout);

  /// Who the metastore takes us for.
  [[nodiscard]] const std::string& user() const { return user_; }

 private:
  class Socket;

  void Open(const MetastoreUrl::Server& server, const std::string& principal);
  Value Exchange(const std::string& method, const Value& arguments);
  [[nodiscard]] Problem Unreachable(const std::exception& failure) const;

  std::stop_token stop_;
  std::string address_;
  std::string user_;
  std::shared_ptr<Socket> socket_;
  std::unique_ptr<Value::Protocol> protocol_;
  std::int32_t calls_ = 0;
};

}  // namespace freshet::metastore
