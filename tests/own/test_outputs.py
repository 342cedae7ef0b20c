"""A file is replaced only if it is ours and unedited, and it keeps who may read it."""

import os
import shutil
import stat
import zipfile
from contextvars import copy_context
from pathlib import Path

import pytest

from stretchnet import load_model
from stretchnet.cli import evaluate, predict
from stretchnet.cli.arguments import parser
from stretchnet.cli.outputs import write_outputs
from stretchnet.common import StretchnetError
from support import write_class_folders

MODEL = Path(__file__).parent / "formats/model3.zip"


def run(command, *arguments):
    name = command.__name__.rpartition(".")[2]
    copy_context().run(command.run, parser().parse_args([name, *map(str, arguments)]))


@pytest.mark.parametrize("name", evaluate.OUTPUTS)
def test_a_users_file_that_mentions_us_is_left_alone(name):
    Path("out").mkdir()
    Path("out", name).write_text("path,label,predicted,probability,split,group\nstretchnet")
    with pytest.raises(StretchnetError, match=f"{name} exists, and nothing shows that stretchnet"):
        run(evaluate, "data", "--out", "out")


def test_our_own_file_is_replaced_until_it_is_edited_and_then_none_is_written():
    first, second = Path("first"), Path("second")
    for content in b"one", b"two":
        write_outputs({first: content, second: content})
    second.write_bytes(b"two, corrected")
    with pytest.raises(StretchnetError, match="second has been changed"):
        write_outputs({first: b"three", second: b"three"})
    assert (first.read_bytes(), second.read_bytes()) == (b"two", b"two, corrected")


def test_predict_never_writes_over_its_input():
    write_class_folders(Path("images"), ["a"], 1)
    for _ in range(2):
        run(predict, MODEL, "images", "--output", "out.csv")
    Path("link.csv").symlink_to("out.csv")
    with pytest.raises(StretchnetError, match="is an input too"):
        run(predict, MODEL, "link.csv", "--output", "out.csv")


@pytest.mark.parametrize("saved_now", [False, True])
def test_a_model_with_a_users_addition_is_left_alone(saved_now):
    model = load_model(shutil.copy(MODEL, "m"))
    if saved_now:
        model.save("m")
    with zipfile.ZipFile("m", "a") as archive:
        archive.writestr(zipfile.ZipInfo("notes") if saved_now else "notes", "validated in May")
    with pytest.raises(StretchnetError, match="has been edited"):
        model.save("m")
    assert load_model("m").classes_.tolist() == model.classes_.tolist()


@pytest.mark.skipif(os.name != "posix", reason="It has no such modes.")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_that_is_replaced_keeps_its_mode(mode):
    model = load_model(MODEL)
    for write in model.save, lambda path: write_outputs({path: b"table"}):
        (path := Path(write.__name__)).touch()
        path.chmod(mode)
        write(path)
        assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_size > 0) == (mode, True)
