import gzip
import io
import logging
import os
import shutil
import ssl
import stat
import subprocess
import tarfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from stretchnet.common import StretchnetError
from stretchnet.datasets import download
from stretchnet.datasets.download import obtain
from stretchnet.datasets.sources import Source, sources
from stretchnet.datasets.unpack import extract_tar
from stretchnet.datasets.verify import checksum, differences, verify
from support import serving, sha256

CONTENT = bytes(range(256)) * 40
PACKED = gzip.compress(CONTENT, mtime=0)
FILES = {"a.gz": {"stored": sha256(PACKED), "gunzipped": sha256(CONTENT)}}
# The address is only ever printed: each test passes its own mirrors.
TOY = Source("toy", "Toy", "idx", [1, 1], 2, [1, 1, 1], FILES, mirrors=["https://toy.invalid/"])
HALF = len(PACKED) // 2
PARTIAL = ".a.gz.download"
FAULTS = {
    "forbidden": (403, b"", 0),
    "page": (200, b"<html>Sign in</html>", 20),
    "half": (200, PACKED[:HALF], len(PACKED)),
    "good": (200, PACKED, len(PACKED)),
}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))


def by_folder(path):
    return FAULTS[path.split("/")[1]]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Mirror:
    """Serves `body`, by ranges unless told not to. It hangs up after `cut` bytes of an answer."""

    def __init__(self, body=PACKED, cut=None, ranges=True, encoding=None):
        self.body, self.cut, self.ranges, self.encoding = body, cut, ranges, encoding
        self.starts = []

    def __call__(self, _, request):
        start, size = int(request.get("Range", "bytes=0-")[6:-1]), len(self.body)
        self.starts.append(start)
        headers = {"Content-Encoding": self.encoding}
        if not (start and self.ranges):
            return 200, self.body[: self.cut], size, headers
        if start >= size:
            return 416, b"", 0, {"Content-Range": f"bytes */{size}"}
        headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        return 206, self.body[start:][: self.cut], size - start, headers


def obtain_from(folder, *mirrors, source=TOY):
    def answer(path, request):
        return mirrors[int(path.split("/")[1])](path, request)

    with serving(answer, with_headers=True) as (address, _):
        obtain(source, folder, [f"{address}/{number}" for number in range(len(mirrors))])


def tar(members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
                archive.addfile(info)
            else:
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    return stream.getvalue()


def caltech_like():
    inner = tar({"Objects/ant/1.jpg": b"ant", "Objects/bee/1.jpg": b"bee", "unwanted.bin": b"x"})
    outer = io.BytesIO()
    with zipfile.ZipFile(outer, "w") as archive:
        archive.writestr("__MACOSX/set/._Objects.tar.gz", b"junk")
        archive.writestr("set/Objects.tar.gz", inner)
    archives = {"set.zip": outer.getvalue(), "Objects.tar.gz": inner}
    files = {"Objects": {"stored": sha256(b"the checksum of another copy")}}
    return replace(TOY, files=files, archives={n: sha256(c) for n, c in archives.items()}), archives


def test_bad_mirrors_are_passed_over(tmp_path):
    with serving(by_folder) as (address, requests):
        obtain(TOY, tmp_path, [f"{address}/{fault}" for fault in FAULTS])
    assert requests == [f"/{fault}/a.gz" for fault in FAULTS]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.gz": PACKED}


def test_a_passing_fault_is_retried(tmp_path):
    answers = iter([FAULTS["half"], FAULTS["forbidden"], FAULTS["good"]])
    with serving(lambda _: next(answers)) as (address, _):
        obtain(TOY, tmp_path, [address])
    assert (tmp_path / "a.gz").read_bytes() == PACKED


def test_when_all_fail_no_file_is_named_and_the_error_says_what_to_put_where(tmp_path):
    with serving(by_folder) as (closed, _):
        pass
    with serving(by_folder) as (address, requests), pytest.raises(StretchnetError) as raised:
        obtain(TOY, tmp_path, [f"{address}/{f}" for f in ("forbidden", "page", "half")] + [closed])
    assert len(requests) == 9
    assert contents(tmp_path) == {PARTIAL: PACKED[:HALF]}
    for part in "answered 403", "checksum is wrong", "transfer failed", "cannot be reached":
        assert part in str(raised.value)
    assert f"put this in {tmp_path}" in str(raised.value)
    assert "a.gz  from https://toy.invalid/a.gz" in str(raised.value)


@pytest.mark.parametrize("fault", ["forbidden", "page"])
def test_nothing_is_kept_that_cannot_be_resumed(tmp_path, fault):
    with serving(by_folder) as (address, _), pytest.raises(StretchnetError):
        obtain(TOY, tmp_path, [f"{address}/{fault}"])
    assert not contents(tmp_path)


@pytest.mark.parametrize("cut", [None, 50], ids=["whole", "broken"])
@pytest.mark.parametrize("encoding", ["gzip", "x-gzip"])
@pytest.mark.parametrize("kind", ["labelled", "compressed", "compressed again"])
def test_the_checksum_decides_what_content_encoding_means(tmp_path, kind, encoding, cut):
    name, file, sent = {
        "labelled": ("a.gz", PACKED, PACKED),
        "compressed": ("a.bin", CONTENT, PACKED),
        "compressed again": ("a.gz", PACKED, gzip.compress(PACKED)),
    }[kind]
    source = replace(TOY, files={name: {"stored": sha256(file)}})
    obtain_from(tmp_path, Mirror(sent, cut, encoding=encoding), source=source)
    assert contents(tmp_path) == {name: file}


def test_a_server_is_not_made_to_unpack_a_labelled_file(tmp_path):
    def transcoding(path, request):
        accepted = "gzip" in request["Accept-Encoding"]
        return (Mirror(encoding="gzip") if accepted else Mirror(CONTENT))(path, request)

    obtain_from(tmp_path, transcoding)
    assert contents(tmp_path) == {"a.gz": PACKED}


def test_a_compressed_transfer_needs_no_stated_length(tmp_path):
    sent = gzip.compress(PACKED)
    obtain_from(tmp_path, lambda *_: (200, sent, None, {"Content-Encoding": "gzip"}))
    assert contents(tmp_path) == {"a.gz": PACKED}


@pytest.mark.parametrize("sent", [gzip.compress(b"other", mtime=0), b"page"], ids=["gzip", "plain"])
def test_wrong_content_is_refused_under_either_reading(tmp_path, sent):
    with pytest.raises(StretchnetError, match="checksum is wrong"):
        obtain_from(tmp_path, Mirror(sent, encoding="gzip"))
    assert not contents(tmp_path)


@pytest.mark.skipif(os.name != "posix", reason="There is no umask.")
@pytest.mark.parametrize("umask", [0o022, 0o002, 0o077], ids=oct)
def test_files_and_folders_follow_the_umask(tmp_path, umask):
    source, archives = caltech_like()
    before = os.umask(umask)
    try:
        obtain_from(tmp_path / "plain", Mirror())
        obtain_from(tmp_path / "decoded", Mirror(gzip.compress(PACKED), encoding="gzip"))
        obtain_from(tmp_path / "unpacked", Mirror(archives["set.zip"]), source=source)
    finally:
        os.umask(before)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}


def test_a_transfer_is_resumed_for_as_long_as_it_gets_further(tmp_path):
    def watched(path, request):
        named.append((tmp_path / "a.gz").exists())
        return mirror(path, request)

    mirror, named = Mirror(cut=20), []
    obtain_from(tmp_path, watched)
    assert mirror.starts == list(range(0, len(PACKED), 20))
    assert not any(named)
    assert contents(tmp_path) == {"a.gz": PACKED}


def test_a_transfer_that_gets_no_further_is_given_up(tmp_path):
    (tmp_path / PARTIAL).write_bytes(PACKED[:HALF])
    with pytest.raises(StretchnetError, match="transfer failed"):
        obtain_from(tmp_path, stuck := Mirror(cut=0))
    assert stuck.starts == [HALF] * 3
    assert contents(tmp_path) == {PARTIAL: PACKED[:HALF]}


def test_the_next_mirror_resumes(tmp_path):
    obtain_from(tmp_path, Mirror(cut=HALF), second := Mirror())
    assert second.starts == [HALF]
    assert contents(tmp_path) == {"a.gz": PACKED}


def test_a_later_run_resumes(tmp_path):
    with pytest.raises(StretchnetError):
        obtain_from(tmp_path, Mirror(cut=HALF, ranges=False))
    obtain_from(tmp_path, later := Mirror())
    assert later.starts == [HALF]
    assert contents(tmp_path) == {"a.gz": PACKED}


@pytest.mark.parametrize(
    ("held", "options", "starts"),
    [
        pytest.param(PACKED[:HALF], {"ranges": False}, [HALF], id="range ignored"),
        pytest.param(PACKED, {}, [len(PACKED)], id="416, complete"),
        pytest.param(PACKED + b"x", {}, [len(PACKED) + 1, 0], id="416, too long"),
        pytest.param(bytes(HALF), {}, [HALF, 0], id="wrong start"),
        pytest.param(
            bytes(HALF + 9), {"cut": HALF + 1}, [HALF + 9, 0, HALF + 1], id="wrong start, broken"
        ),
    ],
)
def test_any_partial_file_ends_in_the_right_file(tmp_path, held, options, starts):
    (tmp_path / PARTIAL).write_bytes(held)
    obtain_from(tmp_path, mirror := Mirror(**options))
    assert mirror.starts == starts
    assert contents(tmp_path) == {"a.gz": PACKED}


@pytest.mark.parametrize("kind", ["refused", "elsewhere", "unlabelled"])
def test_a_server_that_mishandles_ranges_is_asked_for_the_whole(tmp_path, kind):
    size = len(PACKED)
    odd = {
        "refused": (416, b"", 0, {}),
        "elsewhere": (206, PACKED[7:], size - 7, {"Content-Range": f"bytes 7-{size - 1}/{size}"}),
        "unlabelled": (206, PACKED[7:], size - 7, {}),
    }[kind]
    (tmp_path / PARTIAL).write_bytes(PACKED[:HALF])
    obtain_from(tmp_path, lambda _, request: odd if "Range" in request else (*FAULTS["good"], {}))
    assert contents(tmp_path) == {"a.gz": PACKED}


def test_a_server_may_send_less_than_the_range_that_was_asked_for(tmp_path):
    def sparing(_, request):
        start = int(request["Range"][6:-1])
        part = PACKED[start : start + 20]
        stated = f"bytes {start}-{start + len(part) - 1}/{len(PACKED)}"
        return 206, part, len(part), {"Content-Range": stated}

    (tmp_path / PARTIAL).write_bytes(PACKED[:HALF])
    obtain_from(tmp_path, sparing)
    assert contents(tmp_path) == {"a.gz": PACKED}


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"body": b"<html>", "ranges": False}, id="page"),
        pytest.param({"body": b"<html>"}, id="page with 416"),
        pytest.param({"body": bytes(len(PACKED))}, id="another file"),
        pytest.param({"cut": 9, "ranges": False}, id="shorter start"),
    ],
)
def test_a_bad_mirror_does_not_cost_what_has_arrived(tmp_path, options):
    (tmp_path / PARTIAL).write_bytes(PACKED[:HALF])
    obtain_from(tmp_path, Mirror(**options), good := Mirror())
    assert good.starts == [HALF]
    assert contents(tmp_path) == {"a.gz": PACKED}


def test_a_file_supplied_by_hand_ends_its_broken_transfer(tmp_path):
    (tmp_path / PARTIAL).write_bytes(PACKED[:HALF])
    (tmp_path / "a.gz").write_bytes(PACKED)
    obtain(TOY, tmp_path, [])
    assert contents(tmp_path) == {"a.gz": PACKED}


def test_runs_that_share_a_folder_take_turns(tmp_path, caplog):
    source, archives = caltech_like()
    caplog.set_level(logging.INFO, download.log.name)
    asked = threading.Event()

    def once_the_other_waits(_):
        asked.set()
        deadline = time.monotonic() + 10
        while "Waiting for another run" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.01)
        return 200, archives["set.zip"], len(archives["set.zip"])

    with serving(once_the_other_waits) as (address, requests), ThreadPoolExecutor() as pool:
        first = pool.submit(obtain, source, tmp_path, [address])
        assert asked.wait(10)
        obtain(source, tmp_path, [address])
        first.result()
    assert requests == ["/set.zip"]
    assert sorted(path.name for path in tmp_path.iterdir()) == [".Objects.checksum", "Objects"]


def test_what_a_killed_run_was_unpacking_is_not_used(tmp_path):
    source, archives = caltech_like()
    (tmp_path / ".unpacking/Objects/wasp").mkdir(parents=True)
    obtain_from(tmp_path, Mirror(archives["set.zip"]), source=source)
    assert sorted(path.name for path in (tmp_path / "Objects").iterdir()) == ["ant", "bee"]
    assert not (tmp_path / ".unpacking").exists()


def test_a_copy_compressed_anew_is_verified_without_a_download(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(CONTENT, 1, mtime=5))
    obtain(TOY, tmp_path, [])
    assert verify(TOY, tmp_path, accept_unverified=False)


@pytest.mark.parametrize(
    "content",
    [gzip.compress(b"other", mtime=0), PACKED[:50], b"", b"<html>"],
    ids=["other", "cut", "empty", "page"],
)
def test_wrong_content_is_left_alone_and_used_only_on_request(tmp_path, content):
    (tmp_path / "a.gz").write_bytes(content)
    obtain(TOY, tmp_path, [])
    with pytest.raises(StretchnetError, match=r"(?s)wrong for: a\.gz.*accept_unverified=toy"):
        verify(TOY, tmp_path, accept_unverified=False)
    assert verify(TOY, tmp_path, accept_unverified=True) is False
    assert (tmp_path / "a.gz").read_bytes() == content


def test_a_sound_archive_vouches_for_its_folder_until_an_image_changes(tmp_path):
    source, archives = caltech_like()
    with serving(lambda _: (200, archives["set.zip"], len(archives["set.zip"]))) as (address, _):
        obtain(source, tmp_path, [address])
    assert sorted(path.name for path in tmp_path.iterdir()) == [".Objects.checksum", "Objects"]
    assert verify(source, tmp_path, accept_unverified=False)
    (tmp_path / "Objects/ant/1.jpg").write_bytes(b"wasp")
    assert list(differences(source, tmp_path)) == ["Objects"]


@pytest.mark.parametrize("name", ["set.zip", "Objects.tar.gz"])
def test_an_archive_supplied_by_hand_is_checked_unpacked_and_kept(tmp_path, name):
    source, archives = caltech_like()
    (tmp_path / name).write_bytes(archives[name][:-9])
    with pytest.raises(StretchnetError, match="not the publisher's file"):
        obtain(source, tmp_path, [])
    (tmp_path / name).write_bytes(archives[name])
    obtain(source, tmp_path, [])
    assert (tmp_path / "Objects/bee/1.jpg").read_bytes() == b"bee"
    assert (tmp_path / name).exists()


@pytest.mark.parametrize("kind", ["plain", "decoded", "archive", "unpacked"])
def test_a_file_that_is_supplied_during_its_download_is_left_alone(tmp_path, kind):
    zipped, archives = caltech_like()
    source, name, sent = {
        "plain": (TOY, "a.gz", PACKED),
        "decoded": (TOY, "a.gz", gzip.compress(PACKED)),
        "archive": (zipped, "set.zip", archives["set.zip"]),
        "unpacked": (zipped, "Objects", archives["set.zip"]),
    }[kind]

    def supplying(path, request):
        (tmp_path / name).write_bytes(b"the user's")
        return Mirror(sent)(path, request)

    with suppress(StretchnetError):
        obtain_from(tmp_path, supplying, source=source)
    assert (tmp_path / name).read_bytes() == b"the user's"


def test_a_link_to_a_disk_that_is_not_mounted_is_left_alone(tmp_path):
    (tmp_path / "a.gz").symlink_to("unmounted/a.gz")
    with pytest.raises(StretchnetError, match=r"a\.gz is a link to unmounted/a\.gz"):
        obtain_from(tmp_path, mirror := Mirror())
    assert (tmp_path / "a.gz").is_symlink()
    assert not mirror.starts


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait, none of which is spent."""
    asked = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=asked.append, monotonic=lambda: 0))
    return asked


def busy_once(retry_after):
    answers = iter([(429, b"", 0, {"Retry-After": retry_after}), (*FAULTS["good"], {})])
    return lambda *_: next(answers)


@pytest.mark.parametrize(("header", "seconds"), [("120", 120), ("soon", 0), ("-5", 0)])
def test_retry_after_is_honoured(tmp_path, waits, header, seconds):
    obtain_from(tmp_path, busy_once(header))
    assert sum(waits) == seconds
    assert contents(tmp_path) == {"a.gz": PACKED}


def test_another_mirror_is_asked_before_any_wait(tmp_path, waits):
    answers = iter([(*FAULTS["forbidden"], {}), (*FAULTS["good"], {})])
    obtain_from(tmp_path, busy_once("120"), lambda *_: next(answers))
    assert not any(waits)


@pytest.mark.parametrize("header", ["301", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_mirror_that_asks_for_a_longer_wait_is_not_asked_again(tmp_path, waits, header):
    with pytest.raises(StretchnetError, match=r"429, and asked for a wait .* the limit of 300"):
        obtain_from(tmp_path, busy_once(header))
    assert not any(waits)


class LoginProxy(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(407)

    do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def listening(context=None):
    """Yields the port of a `LoginProxy`, which is behind TLS if a context is given."""
    with HTTPServer(("127.0.0.1", 0), LoginProxy) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
            thread.join()


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_login_is_named(tmp_path, monkeypatch, scheme):
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    with listening() as port, pytest.raises(StretchnetError, match=r"proxy .* login \(407\)"):
        monkeypatch.setenv(f"{scheme}_proxy", f"http://127.0.0.1:{port}")
        obtain(TOY, tmp_path, [f"{scheme}://127.0.0.1:{port}"])


@pytest.mark.skipif(not shutil.which("openssl"), reason="It needs openssl to make a certificate.")
def test_an_untrusted_certificate_is_named(tmp_path):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=toy"
    files = "-keyout", "key.pem", "-out", "certificate.pem"
    subprocess.run([*request.split(), *files], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    named = r"not trusted \(self.signed certificate\).*REQUESTS_CA_BUNDLE"
    with listening(context) as port, pytest.raises(StretchnetError, match=named):
        obtain(TOY, tmp_path / "data", [f"https://127.0.0.1:{port}"])


def test_only_missing_members_are_unpacked(tmp_path):
    archive = tar({"bin/a": b"new", "bin/b": b"new", "bin/unlabeled_X.bin": b"large"})
    files = {name: {"stored": sha256(b"new")} for name in ("bin/a", "bin/b")}
    (tmp_path / "set.tar.gz").write_bytes(archive)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/a").write_bytes(b"the user's")
    obtain(replace(TOY, files=files, archives={"set.tar.gz": sha256(archive)}), tmp_path, [])
    found = {path.name: path.read_bytes() for path in (tmp_path / "bin").iterdir()}
    assert found == {"a": b"the user's", "b": b"new"}


@pytest.mark.parametrize("kind", ["parent", "absolute", "link"])
def test_unsafe_members_are_refused(tmp_path, kind):
    name, content = {
        "parent": ("in/../../escaped", b"x"),
        "absolute": (str(tmp_path / "escaped"), b"x"),
        "link": ("in/link", str(tmp_path)),
    }[kind]
    (tmp_path / "bad.tar.gz").write_bytes(tar({name: content}))
    with pytest.raises(StretchnetError, match="unsafe entry"):
        extract_tar(tmp_path / "bad.tar.gz", ["in"], tmp_path / "target")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.tar.gz"]


def test_a_folders_checksum_is_that_of_its_sha256sum_listing(tmp_path):
    for name in "b/1.jpg", "B/2.jpg", "B/tmp", "B/._2.jpg", "__MACOSX/3.jpg":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    listing = "".join(f"{sha256(name.encode())[7:]}  {name}\n" for name in ("B/2.jpg", "b/1.jpg"))
    assert checksum(tmp_path) == sha256(listing.encode())


def test_the_embedded_samples_are_sound_and_small():
    embedded = [source for source in sources().values() if source.embedded]
    assert [verify(source, source.folder(""), False) for source in embedded] == [True, True]
    assert sum(p.stat().st_size for s in embedded for p in s.folder("").iterdir()) <= 3e6
