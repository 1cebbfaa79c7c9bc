"""The address and the certificate by which a phone on the home network reaches the app."""

import ipaddress
import os
import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID
from django.conf import settings

from cutis.files import replacing

_HOME_NETWORKS = [ipaddress.ip_network(network) for network in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]
_LIFE = timedelta(800)  # iOS refuses more than 825 days
serving: dict[str, str] = {}
"""While the listener runs: its `url`, and its certificate's `fingerprint`."""


def home_address() -> str | None:
    """Never a public one. `CUTIS_PHONE_ADDRESS` chooses where a machine is on several networks."""
    up = {name for name, status in psutil.net_if_stats().items() if status.isup}
    own = [
        a.address
        for name, addresses in psutil.net_if_addrs().items()
        if name in up
        for a in addresses
        if a.family == socket.AF_INET
    ]
    private = (address for network in _HOME_NETWORKS for address in own if ipaddress.ip_address(address) in network)
    return os.environ.get("CUTIS_PHONE_ADDRESS") or next(private, None)


def certificate_for(host: str) -> tuple[Path, str]:
    """A file with the key and a self-signed certificate, and its fingerprint. It can vouch for no other site."""
    path = Path(settings.DATA_FOLDER, "certificates", f"{host.replace(':', '-')}.key.pem")
    if not path.exists() or _read(path).not_valid_after_utc < datetime.now(UTC) + timedelta(30):
        key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Cutis")
        try:
            subject: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            subject = x509.DNSName(host)
        start = datetime.now(UTC) - timedelta(1)
        builder = x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), start, start + _LIFE
        )
        builder = builder.add_extension(x509.SubjectAlternativeName([subject]), critical=False)
        builder = builder.add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        pem = serialization.Encoding.PEM
        public = builder.sign(key, hashes.SHA256()).public_bytes(pem)
        with replacing(path) as temporary:
            temporary.write_bytes(
                key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()) + public
            )
        path.with_name(path.name.replace(".key", "")).write_bytes(public)
    return path, _read(path).fingerprint(hashes.SHA256()).hex(" ").upper()


def _read(path: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(path.read_bytes())
