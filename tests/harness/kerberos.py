"""A throwaway Kerberos realm, with its KDC on the loopback interface."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path
from typing import Self

from tests.harness.environments import environment
from tests.harness.server import PASSWORD, free_port
from tests.harness.waiting import wait_until

REALM = "FRESHET.TEST"


class Kerberos:
    """Entering starts the KDC; leaving stops and deletes it.

    Host names are taken as given, so a service on `localhost` is NAME/localhost. A Java server
    needs `java_option`. A client needs the variables from one of the `with_` methods.
    """

    def __init__(self) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="freshet-kerberos-"))
        self.config = self.folder / "krb5.conf"
        self.java_option = f"-Djava.security.krb5.conf={self.config}"
        self._tools = environment("tools")
        self._variables = {"KRB5_CONFIG": str(self.config), "KRB5_KDC_PROFILE": str(self.config)}

    def __enter__(self) -> Self:
        self._write_config()
        self._run("sbin/kdb5_util", "create", "-s", "-P", PASSWORD)
        self._kdc = subprocess.Popen(
            [self._tools / "sbin/krb5kdc", "-n"],
            env=os.environ | self._variables,
            stderr=subprocess.DEVNULL,
        )
        try:
            wait_until(self._listens, "the KDC to start")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._kdc.kill()
        self._kdc.wait()
        shutil.rmtree(self.folder)

    def keytab(self, *principals: str) -> Path:
        """The keys of principals such as `alice` or `HTTP/localhost`, which it creates if new."""
        keytab = self.folder / f"{uuid.uuid4().hex}.keytab"
        for principal in principals:
            self._run("sbin/kadmin.local", "-q", f"add_principal -randkey {principal}")
            self._run("sbin/kadmin.local", "ktadd", "-norandkey", "-k", keytab, principal)
        return keytab

    def with_no_ticket(self) -> dict[str, str]:
        return {
            "KRB5_CONFIG": str(self.config),
            "KRB5CCNAME": f"FILE:{self.folder / uuid.uuid4().hex}.cache",
            "KRB5_CLIENT_KTNAME": str(self.folder / "missing.keytab"),
        }

    def with_keytab(self, principal: str) -> dict[str, str]:
        return self.with_no_ticket() | {"KRB5_CLIENT_KTNAME": str(self.keytab(principal))}

    def with_ticket(self, principal: str) -> dict[str, str]:
        variables = self.with_no_ticket()
        cache = variables["KRB5CCNAME"]
        self._run("bin/kinit", "-c", cache, "-k", "-t", self.keytab(principal), principal)
        return variables

    def _write_config(self) -> None:
        address = f"127.0.0.1:{self.port}"
        self.config.write_text(f"""\
[libdefaults]
  default_realm = {REALM}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
[realms]
  {REALM} = {{
    kdc = {address}
    kdc_listen = {address}
    kdc_tcp_listen = {address}
    database_name = {self.folder}/principals
    key_stash_file = {self.folder}/stash
  }}
[logging]
  kdc = FILE:{self.folder}/kdc.log
""")

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _run(self, program: str, *arguments: str | Path) -> None:
        subprocess.run(
            [self._tools / program, *arguments],
            env=os.environ | self._variables,
            check=True,
            capture_output=True,
        )
