"""Symbol servers behind a company's proxy and its certificates. Both servers are the test's, on loopback."""

import datetime
import http.server
import ipaddress
import select
import socket
import ssl
import sys
import threading
from contextlib import contextmanager

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from hotlens.symbols.native.download import Downloader
from tests.support.native import PDB, identity

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the store is no file to swap")


def write_certificate(file):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=symbols"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(loopback, False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + secret)
    return file


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(PDB.read_bytes())

    def do_CONNECT(self):
        self.server.tunnels.append(self.path)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while chunk := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[ready].sendall(chunk)

    def log_message(self, *_):
        pass


@contextmanager
def serving(certificate=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.tunnels = []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_the_systems_certificates_and_proxy_are_used(tmp_path, monkeypatch):
    certificate = write_certificate(tmp_path / "company.pem")
    with serving(certificate) as server, serving() as proxy:
        address = f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        # As in the extension's Python, whose OpenSSL knows no folder of certificates.
        for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            monkeypatch.setenv(name, str(tmp_path / "absent"))

        def fetch(folder):
            folder.mkdir()
            downloader = Downloader([f"https://{address}"], folder, threading.Event())
            return downloader.fetch("routes.pdb", identity(), folder / "routes.pdb")

        [refusal] = fetch(tmp_path / "untrusted")
        assert "certificate verify failed" in refusal
        monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(certificate)])
        assert fetch(tmp_path / "trusted") == []
    assert (tmp_path / "trusted/routes.pdb").read_bytes() == PDB.read_bytes()
    assert proxy.tunnels == [address, address]
