"""Certificates: predictions, with a proved limit on how many of them are wrong."""

from boundlab.verification.certification.certificate import Certificate
from boundlab.verification.certification.routes import certify

__all__ = ["Certificate", "certify"]
