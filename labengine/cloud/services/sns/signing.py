"""Sign a message once for all its subscribers, with a key short enough not to slow a publish.

The key guards nothing: it is made afresh at each start, and anyone in the lab can publish.
"""

from functools import lru_cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from localstack.services.sns import publisher
from localstack.services.sns.certificate import SNS_SERVER_CERT

_key = rsa.generate_private_key(public_exponent=65537, key_size=1024)
_model = x509.load_pem_x509_certificate(SNS_SERVER_CERT.encode())
CERTIFICATE = (
    x509.CertificateBuilder()
    .subject_name(_model.subject)
    .issuer_name(_model.issuer)
    .public_key(_key.public_key())
    .serial_number(_model.serial_number)
    .not_valid_before(_model.not_valid_before_utc)
    .not_valid_after(_model.not_valid_after_utc)
    .sign(_key, hashes.SHA256())
    .public_bytes(serialization.Encoding.PEM)
)

publisher.SNS_SERVER_PRIVATE_KEY = _key
publisher.get_message_signature = lru_cache(maxsize=4)(publisher.get_message_signature)
