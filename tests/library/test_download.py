import gzip
import io
import tarfile
import zipfile
from dataclasses import replace

import pytest

from stretchnet.common import StretchnetError
from stretchnet.data import download
from stretchnet.data.download import obtain
from stretchnet.data.sources import Source, sources
from stretchnet.data.unpack import extract_tar
from stretchnet.data.verify import checksum, differences, verify
from support import serving, sha256

CONTENT = bytes(range(256)) * 40
PACKED = gzip.compress(CONTENT, mtime=0)
FILES = {"a.gz": {"stored": sha256(PACKED), "gunzipped": sha256(CONTENT)}}
# The address is only ever printed: each test passes its own mirrors.
TOY = Source("toy", "Toy", "idx", [1, 1], 2, [1, 1, 1], FILES, mirrors=["https://toy.invalid/"])
FAULTS = {
    "forbidden": (403, b"", 0),
    "page": (200, b"<html>Sign in</html>", 20),
    "half": (200, PACKED[: len(PACKED) // 2], len(PACKED)),
    "good": (200, PACKED, len(PACKED)),
}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))


def by_folder(path):
    return FAULTS[path.split("/")[1]]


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


def test_when_all_fail_nothing_is_kept_and_the_error_says_what_to_put_where(tmp_path):
    with serving(by_folder) as (closed, _):
        pass
    with serving(by_folder) as (address, requests), pytest.raises(StretchnetError) as raised:
        obtain(TOY, tmp_path, [f"{address}/{f}" for f in ("forbidden", "page", "half")] + [closed])
    assert len(requests) == 9
    assert not list(tmp_path.iterdir())
    for part in "answered 403", "checksum is wrong", "transfer failed", "cannot be reached":
        assert part in str(raised.value)
    assert f"put this in {tmp_path}" in str(raised.value)
    assert "a.gz  from https://toy.invalid/a.gz" in str(raised.value)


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
