#pragma once

#include <string>
#include <vector>

namespace freshet {

/// `target.metastore`, taken apart.
struct MetastoreUrl {
  struct Server {
    std::string host;
    int port;
  };

  /// Tried in turn.
  std::vector<Server> servers{};
  /// The service's Kerberos principal, in which `_HOST` stands for the server's name. Empty for no Kerberos.
  std::string principal{};
};

}  // namespace freshet
