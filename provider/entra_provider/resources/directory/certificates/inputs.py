"""The arguments and outputs that the certificates of applications and of service principals share."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator

from entra_provider.azure.spelling import format_time, parse_time
from entra_provider.resources.directory.certificates.parsing import (
    Certificate,
    Encoding,
    certificate_in,
    checked,
)
from entra_provider.resources.directory.client_secret_inputs import Lifetime, LifetimeText
from entra_provider.resources.fields import Instant, ObjectId, at_most_one, independently
from entra_provider.values.model import FIXED, SECRET, Model


class CertificateInputs(Model):
    value: Annotated[str, AfterValidator(checked), FIXED, SECRET]
    """One certificate, without its private key. When it changes, the new one is added and then the old one removed."""
    encoding: Encoding = "pem"
    """How `value` is written: as a PEM file, or as the bytes of a DER file in `base64` or `hex`."""
    type: Annotated[Literal["AsymmetricX509Cert"] | None, FIXED] = None
    """The only type, and so the default."""
    key_id: Annotated[ObjectId | None, FIXED] = None
    """Its id among the credentials; by default one is derived. Give the id of one that exists to adopt that."""
    start_date: Annotated[Instant | None, FIXED] = None
    """From when Entra accepts it; by default the certificate's own start."""
    end_date: Annotated[Instant | None, FIXED] = None
    """Until when; by default the certificate's own end."""
    end_date_relative: Annotated[LifetimeText | None, FIXED] = None
    """For how long, such as `P90D` or `2160h`, from `start_date` or else from its upload."""

    @property
    def certificate(self) -> Certificate:
        return certificate_in(self.value)

    @property
    def start(self) -> datetime:
        return _whole_seconds(self.start_date) if self.start_date else self.certificate.start

    @property
    def latest_end(self) -> datetime:
        """Its end, unless that is counted from the upload and so may be earlier."""
        if self.start_date and self.end_date_relative:
            return self.start + self._length
        return _whole_seconds(self.end_date) if self.end_date else self.certificate.end

    def end_if_uploaded_at(self, now: float) -> datetime:
        """It may be after the certificate's own."""
        if self.start_date or not self.end_date_relative:
            return self.latest_end
        return max(self.start, datetime.fromtimestamp(int(now), UTC)) + self._length

    @property
    def _length(self) -> timedelta:
        return Lifetime.meaning(self.end_date_relative or "")

    def conflicts(self) -> Iterator[str]:
        return independently(
            at_most_one(self, "end_date", "end_date_relative"),
            self._wrong_encoding(),
            self._start_outside(),
            self._end_outside(),
            self._too_long(),
            self._end_before_start(),
        )

    def _wrong_encoding(self) -> Iterator[str]:
        if (found := self.certificate.encoding) != f"{self.encoding}":
            yield f'value is in {found}, and encoding is {self.encoding}: set encoding="{found}"'

    def _start_outside(self) -> Iterator[str]:
        if self.start_date and not self.certificate.start <= self.start < self.certificate.end:
            yield f"start_date is outside {self._own_term}. Leave it out, or give a time within that"

    def _end_outside(self) -> Iterator[str]:
        if (
            self.end_date
            and not self.certificate.start < _whole_seconds(self.end_date) <= self.certificate.end
        ):
            yield f"end_date is outside {self._own_term}. Leave it out, or give a time within that"

    def _too_long(self) -> Iterator[str]:
        if self.end_date_relative and self._length > self.certificate.end - self.start:
            yield f"end_date_relative reaches beyond {self._own_term}. Leave it out, or shorten it"

    def _end_before_start(self) -> Iterator[str]:
        if self.start_date and self.end_date and _whole_seconds(self.end_date) <= self.start:
            yield "end_date must be after start_date"

    @property
    def _own_term(self) -> str:
        own = self.certificate
        return f"the certificate's own term, {format_time(own.start)} to {format_time(own.end)}"

    def cautions(self) -> Iterator[str]:
        if not self.certificate.is_rsa:
            yield "The certificate's key is not RSA, which is the only kind that Entra documents for signing in."


def _whole_seconds(text: str) -> datetime:
    return parse_time(text).replace(microsecond=0)


class CertificateOutputs(Model):
    key_id: str
    """Its id among the credentials."""
    thumbprint: str
    """Its SHA-1 in upper-case hex, as the portal shows it."""
    type: str
    start_date: str
    end_date: str
