"""Fetches one file from one address, and continues where an earlier transfer broke off."""

import gzip
import os
import re
import shutil
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3

from stretchnet.common import StretchnetError
from stretchnet.datasets.verify import matches
from stretchnet.files import whole_file
from stretchnet.progress import progress

TIMEOUT = 30
PROXY_LOGIN = (
    "is behind a proxy that asks for a login (407). Set HTTPS_PROXY and HTTP_PROXY to "
    "http://USER:PASSWORD@HOST:PORT"
)


class TransferError(Exception):
    """What went wrong at an address, worded to follow the address in a sentence."""

    def __init__(self, problem: str, wait: float = 0) -> None:
        super().__init__(problem)
        self.wait = wait  # The seconds for which the server asked to be left alone.


def _hidden_files(path: Path) -> tuple[Path, Path]:
    return path.with_name(f".{path.name}.download"), path.with_name(f".{path.name}.restart")


def discard_partial(path: Path) -> None:
    """Delete what unfinished transfers to `path` have left, where the folder allows it."""
    for leftover in _hidden_files(path):
        with suppress(OSError):
            leftover.unlink()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _refusal(response: requests.Response) -> TransferError:
    if response.status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        return TransferError(PROXY_LOGIN)
    problem = f"answered {response.status_code}"
    wait = _retry_after(response)
    if wait:
        problem += f", and asked for a wait of {wait:,.0f} seconds"
    return TransferError(problem, wait)


def _retry_after(response: requests.Response) -> float:
    """Return the seconds of `Retry-After`, which is a count or a date. A faulty one gives 0."""
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0


def _connection_problem(error: requests.RequestException) -> str:
    """Word why no answer came. `requests` gives the details only in the text of its error."""
    details = str(error)
    untrusted = re.search(r"certificate verify failed: (.*?)\.? \(", details)
    if untrusted:
        return (
            f"has a certificate that is not trusted ({untrusted[1]}). If your network inspects "
            "HTTPS, set REQUESTS_CA_BUNDLE to a file with its authority's certificate"
        )
    refused = re.search(r"Tunnel connection failed: (\d+)", details)
    if refused:
        if int(refused[1]) == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            return PROXY_LOGIN
        return f"is refused by the proxy, which answered {refused[1]}"
    if isinstance(error, requests.exceptions.ProxyError):
        return "is behind a proxy that cannot be reached. Check HTTPS_PROXY and HTTP_PROXY"
    if isinstance(error, requests.exceptions.SSLError):
        return "did not set up a secure connection (TLS)"
    return "cannot be reached"


def refuse_occupied(path: Path) -> None:
    """Raise if anything has the name that a download is about to take."""
    if path.is_symlink() and not path.exists():
        raise StretchnetError(
            f"{path} is a link to {path.readlink()}, which is not there. Restore that, or remove "
            "the link to have the file downloaded."
        )
    if path.exists():
        raise StretchnetError(
            f"{path} appeared during the download, and is left alone. Run again to use it."
        )


def _get(url: str, start: int) -> requests.Response:
    # Unless gzip is accepted, a server that has labelled a stored .gz file may unpack it for us.
    headers = {"Accept-Encoding": "gzip"} | ({"Range": f"bytes={start}-"} if start else {})
    response = requests.get(url, headers=headers, stream=True, timeout=TIMEOUT)
    refuses_range = start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
    if not (response.ok or refuses_range):
        response.close()
        raise _refusal(response)
    return response


def _part(response: requests.Response) -> tuple[int | None, int]:
    """Return where a partial answer starts, and the whole file's size or 0 if it is not stated."""
    match = re.match(r"bytes (\d+)-\d+/(\d*)", response.headers.get("Content-Range", ""))
    return (int(match[1]), int(match[2] or 0)) if match else (None, 0)


class Transfer:
    """The way of a file to `path`, which is its name only once it has the `expected` checksum.

    Until then its bytes are in a hidden file, just as they were sent. `Content-Encoding` is not
    consulted: servers say "gzip" both of a stored .gz file and of a transfer that they compress.
    """

    def __init__(self, path: Path, expected: str) -> None:
        self.path = path
        self.expected = expected
        # A new start goes to the spare, so that an error page cannot cost what has arrived so far.
        self.partial, self.spare = _hidden_files(path)

    def fetch(self, url: str) -> None:
        """Complete the file from `url`, or raise `TransferError`."""
        try:
            self._resume(url)
        except (requests.ConnectionError, requests.Timeout) as error:
            raise TransferError(_connection_problem(error)) from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise TransferError(f"the transfer failed ({type(error).__name__})") from error

    def _resume(self, url: str) -> None:
        inherited = _size(self.partial)
        while True:
            held = _size(self.partial)
            with _get(url, held) as response:
                if response.status_code == HTTPStatus.OK or not held:
                    self._restart(response, worth_keeping=held)
                    return
                start, total = _part(response)
                if start != held:
                    break
                try:
                    self._append(response, self.partial)
                except urllib3.exceptions.HTTPError:
                    if _size(self.partial) == held:
                        raise
                    continue  # A server is asked again for as long as it gets us further.
                if not held < _size(self.partial) < total:
                    break
        if not self._accept(self.partial):
            # Either the start or this mirror is wrong. The mirror's own start tells which.
            os.truncate(self.partial, inherited)
            with _get(url, 0) as response:
                self._restart(response, worth_keeping=0)

    def _restart(self, response: requests.Response, worth_keeping: int) -> None:
        """Take a whole file. If it breaks off after more than `worth_keeping` bytes, keep those."""
        target = self.spare if _size(self.partial) else self.partial
        target.unlink(missing_ok=True)
        try:
            self._append(response, target)
        except BaseException:
            if _size(target) > worth_keeping:
                target.replace(self.partial)
            else:
                target.unlink(missing_ok=True)
            raise
        if not self._accept(target):
            target.unlink()
            raise TransferError("sent something else: the checksum is wrong")

    def _append(self, response: requests.Response, target: Path) -> None:
        held = _size(target)
        coming = response.raw.length_remaining
        total = None if coming is None else held + coming
        with (
            target.open("ab") as stream,
            progress(self.path.name, initial=held, total=total, unit="B", unit_scale=True) as meter,
        ):
            for chunk in response.raw.stream(2**16, decode_content=False):
                meter.update(stream.write(chunk))
            stream.flush()
            os.fsync(stream.fileno())

    def _accept(self, received: Path) -> bool:
        """Give the file its name if `received` is the file, as it stands or once decoded."""
        if matches(received, self.expected):
            refuse_occupied(self.path)
            received.replace(self.path)
        elif matches(received, self.expected, gunzip=True):
            refuse_occupied(self.path)
            with gzip.open(received) as decoded, whole_file(self.path) as stream:
                shutil.copyfileobj(decoded, stream)
        else:
            return False
        discard_partial(self.path)
        return True
